<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="plimsoll" tests="7" failures="5" errors="1" time="1.500">
<testsuite name="plimsoll" tests="7" failures="5" errors="1" time="1.500">
<testcase classname="plimsoll" name="idle" time="0.250">
<system-out>steady  idle  40,000 operations, 6 min 40 s of virtual time, seed 1
  Nothing keeps growing; a leak of 0.002 B would have been seen.
</system-out>
</testcase>
<testcase classname="plimsoll" name="resync" time="0.250">
<failure type="growing" message="The heap grows by 48 B an operation, in resync.">growing (leak)  resync  40,000 operations, 6 min 40 s of virtual time, seed 1
  The heap grows by 48 B an operation, in resync.
  At this rate it reaches the limit of 1 GiB in 2 d 14 h of virtual time.

  heap_bytes  ▁▂▂▂▃▃▃▄▄▅▅▅▆▆▆▇▇▇██  +48 B/op      80 KiB → 1.91 MiB, 1.91 MiB at rest
  timers      ▁▂▂▂▃▃▃▄▄▅▅▅▆▆▆▇▇▇██  +0.5/op       0 → 20,000, 20,000 at rest

  resync (src/resync.c:41)
    41 │ table_insert(table, &quot;resync&quot;);
    calls table_insert (libtable.so)
    heap_bytes +48 B/op, 100% of the growth
    timers +0.5/op, 100% of the growth
      by serve (src/main.c:20)
      by main (src/main.c:90)
    held by the table of resync
    retains 1.83 MiB, counting what its blocks own from name_copy (src/task.c:41)
    25% lost, in a cycle: Peer.other -&gt; Peer
    75% held by server-&gt;log-&gt;resync (global, src/server.c:8), a list or tree of 30,000
    2% of its blocks are never freed
    the others are freed by task_release (src/task.c:41), called from serve (src/main.c:20)

  The sites account for 100% of the growth of heap_bytes.
  Note: RSS rises too in resync.
  Next: It stays after the load has drained. Find the path that ends without removing, cancelling or freeing it.
  Reproduce: plimsoll run resync --seed 1
</failure>
</testcase>
<testcase classname="plimsoll" name="cache" time="0.250">
<failure type="regressed" message="The steady heap is 25% above the baseline.">regressed  cache  40,000 operations, 6 min 40 s of virtual time, seed 1
  The steady heap is 25% above the baseline.
  steady heap: 64 KiB in the baseline, now 80 KiB (up 25%, worse)

  cache_fill (src/cache.c:41)
    41 │ table_insert(table, &quot;cache_fill&quot;);
    calls table_insert (libtable.so)
    heap_bytes 64 KiB in this function, up from 48 KiB, 100% of the increase
      by serve (src/main.c:20)
      by main (src/main.c:90)

  Next: Undo the increase, or accept it into the baseline if it is intended.
  Reproduce: plimsoll run cache --seed 1
  Accept: plimsoll baseline cache -o baseline.json
</failure>
</testcase>
<testcase classname="plimsoll" name="locks" time="0.250">
<failure type="stalled" message="Two threads wait for each other.">stalled  locks  40,000 operations, 6 min 40 s of virtual time, seed 1
  Two threads wait for each other.

  cache lock owner (thread 101), in the cycle, holds &#39;cache lock&#39; and waits for &#39;list semaphore&#39;, held by list semaphore owner (thread 102)
    41 │ table_insert(table, &quot;relist&quot;);
      at table_insert (libtable.so)
      by relist (src/watch.c:41)
      by serve (src/main.c:20)
      by main (src/main.c:90)

  list semaphore owner (thread 102), in the cycle, holds &#39;list semaphore&#39; and waits for &#39;cache lock&#39;, held by cache lock owner (thread 101)
    41 │ table_insert(table, &quot;on_event&quot;);
      at table_insert (libtable.so)
      by on_event (src/watch.c:41)
      by serve (src/main.c:20)
      by main (src/main.c:90)

  Lock &#39;cache lock&#39;: 1 wait never ended; 100 of 4,000 acquisitions waited; waits took 500 ms (longest 20 ms); held 2 s (longest 125 ms)
  Lock &#39;list semaphore&#39;: 1 wait never ended; 100 of 4,000 acquisitions waited; waits took 1.5 s (longest 20 ms); held 2 s (longest 125 ms)

  Next: Take locks in one order everywhere, and hold none while waiting.
  Reproduce: plimsoll run locks --seed 1
</failure>
</testcase>
<testcase classname="plimsoll" name="memcheck" time="0.250">
<failure type="memory-error" message="Memcheck found 1 error.">memory-error  memcheck  40,000 operations, 6 min 40 s of virtual time, seed 1
  Memcheck found 1 error.

  Invalid read of size 8
      at table_insert (libtable.so)
      by reuse (src/pool.c:41)
      by serve (src/main.c:20)
      by main (src/main.c:90)
    Address 0x10 is 0 bytes inside a block of size 8 free&#39;d
      at table_insert (libtable.so)
      by release (src/pool.c:41)
      by serve (src/main.c:20)
      by main (src/main.c:90)

  Next: Fix the first error first: the others often follow from it.
  Reproduce: plimsoll run memcheck --seed 1
</failure>
</testcase>
<testcase classname="plimsoll" name="dumps" time="0.000">
<failure type="inconclusive" message="The rise is within the sampling error.">inconclusive  dumps
  The rise is within the sampling error.

  heap_bytes  ▁▂▂▂▃▃▃▄▄▅▅▅▆▆▆▇▇▇██  +1 B/s        80 KiB → 80.4 KiB (sampled)

  Who holds the heap at the last profile (80 KiB)
      64 KiB   80%  cache_fill (src/cache.c:41)
      16 KiB   20%  buffers_open (src/buffers.c:41)

  Next: Measure for longer, or under a steadier load.
</failure>
</testcase>
<testcase classname="plimsoll" name="crash" time="0.250">
<error type="error" message="It was killed by SIGSEGV.">error  crash  40,000 operations, 6 min 40 s of virtual time, seed 1
  It was killed by SIGSEGV.
  Reproduce: plimsoll run crash --seed 1
</error>
</testcase>
<system-out>The allowance for warm_up was not used.
</system-out>
</testsuite>
</testsuites>
