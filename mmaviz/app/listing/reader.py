"""Reads a slow listing off the UI thread, and again when its file changes."""

from contextlib import suppress

from PySide6.QtCore import QObject

from mmaviz.app.background import Background, Job
from mmaviz.app.file_watch import FileWatch
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.scene.code_scenes import waiting
from mmaviz.scene.kept import stamp
from mmaviz.scene.listings.listing_run import read
from mmaviz.scene.paths import located


class Reader(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self._subject: object = None
        self.background, self._watch = Background(self), FileWatch(self)
        self._watch.changed.connect(self._start)

    def follow(self) -> None:
        keys, arch = self.session.document.listing, self.session.document.arch
        if (subject := keys and (keys, arch)) != self._subject:
            self._subject = subject
            self.background.drop()
            self._watch.follow({located(keys.file): stamp(located(keys.file))} if keys and keys.file else {})
            if subject and not self.session.run.listing:
                self._start()

    def _start(self) -> None:
        document = self.session.document

        def work(job: Job) -> None:
            listing = read(document, job.cancelled.is_set)
            with suppress(Error):  # reported when it is shown
                listing.at(document, document.view)
                listing.issues(document.view)

        self.background.start(work, lambda _: self.session.show_code(), self._fail)

    def _fail(self, error: Error) -> None:
        self.session.restore(self.session.document, waiting(self.session.document))
        self.session.refuse(str(error))
