"""Understanding events, and telling people and other pipelines of them.

The logic writes a row of `news` with each change. `news` turns those into `links`, `letters` and
notices (`publishing`), and `health` adds its own letters. All wait in the `outbox` for `channels`.
"""
