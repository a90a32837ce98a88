"""What the model was used for, and what was done and decided."""

from strongroom_desktop.activity.audit_view import AuditView
from strongroom_desktop.activity.usage_view import UsageView
from strongroom_desktop.kit.panels import PageHeader, Tabs, headed
from strongroom_desktop.page import Page
from strongroom_desktop.shell import Shell


class ActivityPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        tabs = Tabs("Activity", {"Usage": UsageView(shell), "Audit log": AuditView(shell)})
        header = PageHeader("Activity", "Kept on this computer, and sent nowhere.")
        self.setLayout(headed(header, (tabs, 1)))
