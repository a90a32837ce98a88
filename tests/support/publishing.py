"""A server's home, which publishes one source."""


class PublishingHome:
    def __init__(self, runtime, url, name, folder, files):
        self.runtime, self.name, self.folder = runtime, name, folder
        folder.mkdir(parents=True, exist_ok=True)
        self.write(files)
        runtime.config.set("site.url", url)
        runtime.library.add(folder, name)

    def write(self, files):
        """A content of None deletes the file."""
        for name, content in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def __call__(self):
        library = self.runtime.library
        library.refresh()
        library.embed_and_ocr()
        return self.runtime.publisher.publish(library.outgoing(self.name))
