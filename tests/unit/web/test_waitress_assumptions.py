"""The undocumented parts of waitress on which `body_limits` relies."""

import socket

from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server


def test_the_parser_knows_the_headers_and_the_length_before_it_stores_any_of_the_body():
    parser = HTTPRequestParser(Adjustments())
    head = b"POST / HTTP/1.1\r\nContent-Length: 9\r\nCookie: a\r\nExpect: 100-continue\r\n\r\n"
    assert parser.received(head + b"body") == len(head)
    assert (parser.content_length, parser.body_bytes_received) == (9, 0)
    assert parser.headers["COOKIE"] == "a" and parser.expect_continue and not parser.completed
    parser.received(b"body")
    assert parser.body_bytes_received == 4


def test_the_servers_classes_can_be_replaced_and_its_map_holds_each_connection():
    class Parser(HTTPRequestParser):
        pass

    class Channel(HTTPChannel):
        parser_class = Parser

    channels, listener = {}, socket.create_server(("127.0.0.1", 0))
    server = create_server(lambda environ, start: [], channels, sockets=[listener], threads=1)
    server.channel_class = Channel
    try:
        with socket.create_connection(listener.getsockname()):
            listener.settimeout(10)
            server.handle_accept()
            (channel,) = (each for each in channels.values() if isinstance(each, Channel))
            channel.received(b"POST / HTTP/1.1\r\n")
            assert isinstance(channel.request, Parser) and channel.requests == []
            assert channel.total_outbufs_len < channel.adj.outbuf_high_watermark
            assert not channel.will_close
            channel.close()
    finally:
        server.task_dispatcher.shutdown()
        server.close()
