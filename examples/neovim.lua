-- Starts tt-lsp in Neovim 0.11 or later. Put this into your init.lua.
vim.lsp.config("tt-lsp", {
  cmd = { "tt-lsp" },
  filetypes = { "c", "cpp", "markdown", "rst", "tex", "text" },
  root_markers = { "tt-correct.toml", ".git" },
})
vim.lsp.enable("tt-lsp")
vim.diagnostic.config({ virtual_lines = true })
