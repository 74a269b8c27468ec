"""usage: redis_load.py PORT

Increments a counter on loopback, at most 2,000 times a second and on a new connection every 200
times, until its input ends. Fails at the first reply that is missing or wrong.
"""
import select
import socket
import sys

print("ready", flush=True)
counter = 0
while not select.select([sys.stdin], [], [], 0)[0]:
    with socket.create_connection(("127.0.0.1", int(sys.argv[1])), timeout=20) as server:
        replies = server.makefile("rb")
        for counter in range(counter + 1, counter + 201):
            server.sendall(b"INCR counter\r\n")
            reply = replies.readline()
            if reply != b":%d\r\n" % counter:
                sys.exit(f"request {counter} got {reply}")
            select.select([], [], [], 0.0005)
print(counter, "requests")
