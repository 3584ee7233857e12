"""One module for each command, imported only when it runs.

A module has `declare(parser)`, which adds its arguments, and `run(args)`, which may return an exit status. Its
docstring is its help.
"""

COMMANDS = {
    "check": "find the mistakes in models",
    "infer": "compute probabilities, given evidence",
    "explain": "say what moved an answer, and what to observe next",
    "independent": "say whether two variables are independent, given others",
    "blanket": "list a variable's Markov blanket",
    "draw": "draw a model as SVG, PNG, PDF or DOT",
    "convert": "write a model in another format",
    "sample": "draw rows from a model, or from its posterior",
    "learn": "fill in a model's numbers from data",
    "predict": "score rows of data",
    "evaluate": "measure how well a model predicts a column",
    "discover": "find a model's variables, links and numbers from data alone",
    "intervals": "show credible intervals for learned probabilities",
    "serve": "explore a model in the browser",
    "plot": "plot densities, decision regions, priors or noisy-OR weights",
    "lsp": "run the language server, for an editor",
}
