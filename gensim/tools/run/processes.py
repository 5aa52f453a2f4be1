"""Looks at other processes, any of which may end meanwhile. It needs psutil, which is optional."""

from contextlib import suppress


def marked_by(variable: str) -> set[int]:
    """Finds the processes that have this environment variable."""
    import psutil

    return {
        each.pid
        for each in psutil.process_iter(["environ"])
        if variable in (each.info["environ"] or ())
    }


def family_of(pid: int) -> dict[int, str]:
    """Gives the names of a process and of its descendants, by their ids."""
    import psutil

    names = {}
    with suppress(psutil.Error):
        for each in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True)):
            with suppress(psutil.Error):
                names[each.pid] = each.name()
    return names


def libraries_of(pid: int) -> set[str]:
    import psutil

    with suppress(psutil.Error):
        return {each.path for each in psutil.Process(pid).memory_maps()}
    return set()
