"""The engine behind ZeroMQ.

A frame goes client -> sockets -> frames -> engine, and its events go sockets -> subscriber. `server` runs the loop
that joins them; `protocol` holds every message.
"""
