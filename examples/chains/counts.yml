# rtapipe node counts.yml
node: !Node
  - !chain:detector
    - !from counts.detector: {background: 100, bins: 50, burst_in: 30}
    - !to [search, monitor]
  - !chain:search
    - counts.above: {level: 200}
    - .Print: {prefix: "burst: "}
  - !chain:monitor
    - .Batch: {count: 20}
    - counts.mean_counts
    - .Print: {prefix: "mean counts: "}

# The same across two processes. Start both, in either order, and end the receiver with Ctrl-C:
#   rtapipe node counts.yml --node receiver
#   rtapipe node counts.yml --node sender
sender: !Node
  - !chain:detector
    - !from counts.detector: {background: 100, bins: 50, burst_in: 30}
    - !to ipc://counts.socket
receiver: !Node
  - !chain:search
    - !from ipc://counts.socket
    - counts.above: {level: 200}
    - .Print: {prefix: "burst: "}
