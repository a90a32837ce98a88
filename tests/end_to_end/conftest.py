from support.gui import gui, pytest_itemcollected, pytest_pyfunc_call, themed_app  # noqa: F401
