/* The series and the frame that have a meaning of their own in the recording of a Go program. */
#ifndef PLIM_MODEL_GOLANG_H
#define PLIM_MODEL_GOLANG_H

/* Of all of client-go's workqueues together, from stacks: their waiting heaps and limiters. */
#define PLIM_RETRY_BYTES "workqueue_retry_bytes"
#define PLIM_WAITING_KEYS "workqueue_waiting_keys"
/* Of one queue, whose labels follow, from counters: the retries that have not become adds. */
#define PLIM_RETRY_SURPLUS "workqueue_retry_surplus"

/* What a `go` statement calls. In a goroutine's stack, the one frame beyond it is the statement. */
#define PLIM_GO_STATEMENT "runtime.newproc"

#endif
