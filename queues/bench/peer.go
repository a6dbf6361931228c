// peer MEASUREMENT COUNT: one of queues.c's measurements, taken on client-go's own workqueue.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"k8s.io/client-go/util/workqueue"
)

type queue = workqueue.TypedRateLimitingInterface[string]

// Of all threads, so the collector's work counts and waiting does not.
func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func nanosecondsEach(keys []string, work func()) float64 {
	start := cpuNanoseconds()
	work()
	return float64(cpuNanoseconds()-start) / float64(len(keys))
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func addGetDone(q queue, keys []string, depth int) {
	for first := 0; first < len(keys); first += depth {
		for _, key := range keys[first : first+depth] {
			q.Add(key)
		}
		for i := 0; i < depth; i++ {
			key, _ := q.Get()
			q.Done(key)
		}
	}
}

// Delays of one to two hours, in no order. Another goroutine takes them in, in the order given, so
// it has them all once a last key with no delay to speak of has come out.
func fillWaiting(q queue, keys []string) {
	for i, key := range keys {
		q.AddAfter(key, time.Hour+time.Duration(uint64(i)*0x9e3779b97f4a7c15%uint64(time.Hour)))
	}
	q.AddAfter("last", time.Nanosecond)
	key, _ := q.Get()
	q.Done(key)
}

func measure(what string, q queue, keys []string) float64 {
	switch what {
	case "shallow":
		return nanosecondsEach(keys, func() { addGetDone(q, keys, 1) })
	case "deep":
		return nanosecondsEach(keys, func() { addGetDone(q, keys, len(keys)) })
	case "add-after":
		return nanosecondsEach(keys, func() { fillWaiting(q, keys) })
	case "bytes-per-timer":
		before := heapBytes()
		fillWaiting(q, keys)
		return (heapBytes() - before) / float64(len(keys))
	}
	log.Fatalf("no measurement is called %q", what)
	return 0
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: peer MEASUREMENT COUNT")
	}
	count, err := strconv.Atoi(os.Args[2])
	if err != nil || count < 1 {
		log.Fatalf("%q is not a count", os.Args[2])
	}
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprintf("default/p-%010d", i)
	}
	q := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	runtime.GC() // so that making the keys is not paid for later
	fmt.Println(measure(os.Args[1], q, keys))
	runtime.KeepAlive(keys)
	runtime.KeepAlive(q)
}
