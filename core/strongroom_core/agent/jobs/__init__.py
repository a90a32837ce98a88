"""The jobs that a request can be. Code carries each, and asks the model small questions."""
