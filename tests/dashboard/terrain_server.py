"""A stand-in, on loopback, for the server of Copernicus tiles."""

import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import rasterio

SUMMIT = (-62.177, 16.711)


def tile(west, south, size=600):
    """With a cone about Montserrat's vent."""
    steps = (np.arange(size) + 0.5) / size
    longitude, latitude = np.meshgrid(west + steps, south + 1 - steps)
    heights = np.maximum(2500 - 5e4 * np.hypot(longitude - SUMMIT[0], latitude - SUMMIT[1]), 0)
    transform = rasterio.Affine(1 / size, 0, west, 0, -1 / size, south + 1)
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", size, size, 1, "EPSG:4326", transform, "float32") as raster:
            raster.write(heights, 1)
        return memory.read()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        ns, lat, ew, lon = re.search(r"_(\w)(\d\d)_00_(\w)(\d{3})_00_DEM\.tif$", self.path).groups()
        corner = int(lon) * (-1 if ew == "W" else 1), int(lat) * (-1 if ns == "S" else 1)
        if server.fault == "hang":
            server.closing.wait()
        elif isinstance(server.fault, int) or corner not in server.land:
            self.send_error(server.fault or 404)
        else:
            content = b"<html>Sign in</html>" if server.fault == "page" else tile(*corner)
            self.send_response(200)
            self.send_header(
                "Content-Length", str(10**12 if server.fault == "huge" else len(content))
            )
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(content[: 9999 if server.fault == "cut" else None])

    def log_message(self, *_):
        pass


@contextmanager
def serving_terrain():
    """Set its `fault`, or its `land`. It lists what it was `asked` for."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.asked, server.land, server.fault = [], {(-63, 16)}, None
        server.closing = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
