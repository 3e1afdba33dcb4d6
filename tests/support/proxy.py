"""A loopback TCP proxy that can go silent or cut the link. It runs on threads, so any kind of test can use it."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, target_port):
        self._target = ("127.0.0.1", target_port)
        self._sockets = []
        self._flowing = threading.Event()
        self._flowing.set()
        self._stopped = False
        self.connections = 0

    def start(self):
        self._door = socket.create_server(("127.0.0.1", 0))
        self.port = self._door.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()
        return self

    def silence(self):
        """Keep connections open and accept new ones, but hold back all that is sent."""
        self._flowing.clear()

    def resume(self):
        """Pass bytes again, also those held back on connections that were not cut."""
        self._flowing.set()

    def cut(self):
        """Close every connection, and lose what was held back."""
        while self._sockets:
            _hang_up(self._sockets.pop())

    def stop(self):
        if not self._stopped:
            self._stopped = True
            socket.create_connection(("127.0.0.1", self.port)).close()  # wakes the acceptor
            self._acceptor.join()
            self._door.close()
            self.cut()
            self.resume()

    def _accept(self):
        while True:
            near, _ = self._door.accept()
            if self._stopped:
                near.close()
                return
            try:
                far = socket.create_connection(self._target)
            except OSError:
                near.close()
                continue
            self._sockets += (near, far)
            self.connections += 1
            for source, sink in ((near, far), (far, near)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._pump, args=(source, sink), daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
        self._flowing.wait()
        _hang_up(sink)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
