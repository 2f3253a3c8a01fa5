-- Waits for a file's one diagnostic, applies the preferred quick fix as a user would, and saves.
local function repair(name, rule)
  vim.cmd.edit(name)
  assert(vim.wait(600000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostic")
  local shown = vim.diagnostic.get(0)[1]
  assert(shown.code == rule, vim.inspect(shown))
  print(name .. ": " .. shown.message .. "\n")
  vim.api.nvim_win_set_cursor(0, { shown.lnum + 1, shown.col })
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end), "it is still shown")
  vim.cmd.write()
end

repair("leak.c", "memory-leak")
repair("notes.md", "spelling")
