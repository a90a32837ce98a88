import pytest

from support.wine import IS_WINE


@pytest.fixture(autouse=True)
def chain_engine_that_wine_knows(monkeypatch):
    """Wine 8 refuses the settings' last field, which Windows 8 added and truststore leaves at 0."""
    if not IS_WINE:
        return
    from truststore import _windows

    create = _windows.CertCreateCertificateChainEngine

    def without_that_field(settings, engine):
        settings.contents.cbSize = _windows.CERT_CHAIN_ENGINE_CONFIG.dwExclusiveFlags.offset
        return create(settings, engine)

    monkeypatch.setattr(_windows, "CertCreateCertificateChainEngine", without_that_field)
