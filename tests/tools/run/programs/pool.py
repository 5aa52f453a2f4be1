"""Launches kernels in a multiprocessing pool, which ends its idle workers with SIGTERM."""

import multiprocessing


def work(extent):
    from common import launch

    launch(extent, 8)


if __name__ == "__main__":
    with multiprocessing.Pool(3) as pool:
        pool.map(work, [8, 16, 24, 32])
