"""Each function uses sockets in a way that must work in a sandbox as it does outside."""
import ctypes, errno, os, select, signal, socket, struct, subprocess, sys, threading, time
from socket import AF_INET, AF_UNIX, SOCK_SEQPACKET, SOCK_STREAM, SOL_SOCKET

libc = ctypes.CDLL(None, use_errno=True)


def server(address, kind=SOCK_STREAM, backlog=8):
    s = socket.socket(AF_INET if isinstance(address, tuple) else AF_UNIX, kind)
    s.bind(address)
    s.listen(backlog)
    return s


def client(s):
    return socket.socket(s.family, s.type)


def talk(s, address=None):
    with client(s) as c:
        c.connect(address or s.getsockname())
        assert os.get_blocking(c.fileno())
        c.send(b"hello")
        with s.accept()[0] as accepted:
            assert accepted.recv(9) == b"hello"  # so nothing else was in the queue


def fails(code, call, *args):
    try:
        call(*args)
    except OSError as e:
        assert e.errno == code, e
    else:
        assert False, "it worked"


def places():
    for kind in SOCK_STREAM, SOCK_SEQPACKET:
        for directory in ".", os.getcwd(), os.environ["EXTRA"], os.environ["HOME"], "/tmp", "/dev/shm", "\0":
            name = f"{directory}/{os.urandom(4).hex()}"
            talk(server(name, kind))
            if directory != "\0":
                fails(errno.ECONNREFUSED, socket.socket(AF_UNIX, kind).connect, name)
                os.remove(name)
                fails(errno.ENOENT, socket.socket(AF_UNIX, kind).connect, name)
    talk(server(("127.0.0.1", 0)))


def names():
    s = server("first")
    os.rename("first", "moved")
    os.symlink("moved", "link")
    talk(s, "link")
    talk(s, f"/proc/self/fd/{os.open('.', os.O_PATH)}/moved")
    os.mkdir("deep")
    os.chdir("deep")
    s = socket.socket(AF_UNIX)
    s.bind("bound-here")
    os.chdir("..")
    s.listen()
    talk(s, "deep/bound-here")
    kept = server("kept")
    for i in range(40):
        talk(server(f"many-{i}"))
    talk(kept)


def credentials():
    s = server("who")
    c = client(s)
    c.connect("who")
    assert struct.unpack("3i", c.getsockopt(SOL_SOCKET, socket.SO_PEERCRED, 12)) == (os.getpid(), os.getuid(), os.getgid())
    assert struct.unpack("3i", s.accept()[0].getsockopt(SOL_SOCKET, socket.SO_PEERCRED, 12))[1] == os.getuid()


def bad_arguments():
    s = socket.socket(AF_UNIX)
    for fd, address, size, code in (
        (999, b"\1\0x", 3, errno.EBADF), (os.pipe()[0], b"\1\0x", 3, errno.ENOTSOCK), (s.fileno(), None, 9, errno.EFAULT),
        (s.fileno(), b"\1\0x", 999, errno.EINVAL), (s.fileno(), b"\1\0x", -1, errno.EINVAL), (s.fileno(), b"", 0, errno.EINVAL),
    ):
        assert (libc.connect(fd, address, size), ctypes.get_errno()) == (-1, code), (fd, address, size)
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    fails(errno.ECONNREFUSED, socket.socket().connect, closed.getsockname())


def full(address):
    s = server(address, backlog=0)
    first = client(s)
    first.connect(s.getsockname())
    return s, first


def nonblocking():
    s, _ = full("full")
    c = client(s)
    c.setblocking(False)
    fails(errno.EAGAIN, c.connect, "full")
    s = server(("127.0.0.1", 0))
    c = client(s)
    c.setblocking(False)
    fails(errno.EINPROGRESS, c.connect, s.getsockname())
    select.select([], [c], [])
    assert c.getsockopt(SOL_SOCKET, socket.SO_ERROR) == 0 and not os.get_blocking(c.fileno())


def timeouts():
    for address, code in ("slow", errno.EAGAIN), (("127.0.0.1", 0), errno.EINPROGRESS):
        s, _ = full(address)
        c = client(s)
        c.setsockopt(SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("2q", 0, 50000))
        start = time.monotonic()
        fails(code, c.connect, s.getsockname())
        assert time.monotonic() - start > 0.04


def many_waiting():
    for address, count in ("busy", 100), (("127.0.0.1", 0), 1):
        s, _ = full(address)
        clients = [client(s) for _ in range(count)]
        threads = [threading.Thread(target=c.connect, args=[s.getsockname()]) for c in clients]
        for t in threads:
            t.start()
        time.sleep(0.05)
        talk(server(f"free-{count}"))
        assert all(t.is_alive() for t in threads)
        assert "ZUNO_SANDBOX_ACTIVE" not in os.environ or len(os.listdir("/proc/1/task")) < 30
        s.listen(200)
        for t in threads:
            t.join()
        for c in clients:
            c.getpeername()


def signals():
    def interrupt(*_):
        raise OSError(errno.EINTR, "")

    s, _ = full("interrupted")
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    fails(errno.EINTR, client(s).connect, "interrupted")
    # A restarted call must not find its own work done, and fail.
    servers = server("restarted"), server(("127.0.0.1", 0))
    start = time.monotonic()
    talk(servers[0])
    pause = min(2 * (time.monotonic() - start), 0.05)
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, pause, pause)
    for _ in range(300):
        for s in servers:
            talk(s)
    signal.setitimer(signal.ITIMER_REAL, 0)


def from_another_process():
    name = "\0" + os.urandom(4).hex()
    s = server(name)
    subprocess.run(["testaid", "send", "unix", "@" + name[1:]], check=True)
    assert s.accept()[0].recv(9) == b"hello"


def not_dumpable():
    assert libc.prctl(4, 0, 0, 0, 0) == 0
    talk(server("secretive"))
    talk(server(("127.0.0.1", 0)))


for check in places, names, credentials, bad_arguments, nonblocking, timeouts, many_waiting, signals, from_another_process, not_dumpable:
    check()
print("done")
