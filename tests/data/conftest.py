import pytest


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes to a file whose name does not give its format away."""
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="reviews"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write
