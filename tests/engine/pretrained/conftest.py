from tests.support.pretrained import hub, photos  # noqa: F401
