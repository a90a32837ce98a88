import pytest

from strongroom_desktop.widgets.dialogs import Dialog
from strongroom_desktop.widgets.fields import LineField, labelled
from strongroom_desktop.widgets.labels import Label


def shown(qtbot, *items, **options):
    dialog = Dialog(None, "Title", *items, **options)
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def test_typing_goes_to_the_first_field(qtbot):
    first, second = LineField("Name"), LineField("Folder")
    assert shown(qtbot, labelled("Name", first), second).focusWidget() is first


@pytest.mark.parametrize(("danger", "focused"), [(False, "OK"), (True, "Cancel")])
def test_enter_agrees_only_where_that_destroys_nothing(qtbot, danger, focused):
    assert shown(qtbot, Label("Sure?"), danger=danger).focusWidget().text() == focused
