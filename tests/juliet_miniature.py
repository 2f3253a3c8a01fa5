"""A few test cases of our own, laid out like Juliet's."""

_SINKS = {"bad": "free(data); free(data);", "goodB2G": "free(data);"}
_FLOWS = {
    1: "{}",
    2: "if (1) {{ {} }}",
    12: "if (globalReturnsTrueOrFalse()) {{ {} }}",
    16: "while (1) {{ {} break; }}",
}


def write_suite(root, families=30):
    """Writes double frees in several flows, one across two files, and one flaw of input."""
    for number in range(families):
        for kind in ("char", "long"):
            name = f"CWE{900 + number}_Twice__v{number}_{kind}"
            start = f"{kind} *data = malloc({number + 1});"
            for flow, shape in _FLOWS.items():
                case = f"{name}_{flow:02}"
                text = (
                    f"/* FLAW */ void {case}_bad() {{ {start} {shape.format(_SINKS['bad'])} }}\n"
                    f"static void goodB2G() {{ {start} {shape.format(_SINKS['goodB2G'])} }}\n"
                    f"void {case}_good() {{ goodB2G(); }}\n"
                )
                _write(root, f"{case}.c", text)
    case = "CWE415_Twice__far_51"
    calls = (f"void {case}_{m}() {{ {case}b_{m}Sink(malloc(77)); }}\n" for m in _SINKS)
    _write(root, f"{case}a.c", "".join(calls))
    sinks = (f"void {case}b_{m}Sink(int *data) {{ {sink} }}\n" for m, sink in _SINKS.items())
    _write(root, f"{case}b.c", "".join(sinks))
    _write(
        root,
        "CWE369_Zero__input_01.c",
        "void CWE369_Zero__input_01_bad() { int badValue = rand(); show(9 / badValue); }\n"
        "static void goodG2B() { int goodValue = 7; show(9 / goodValue); }\n",
    )


def _write(root, name, text):
    (root / "testcases").mkdir(parents=True, exist_ok=True)
    (root / "testcases" / name).write_text(text)
