// A service with net/http/pprof that leaks sessions or goroutines on request, and its driver.
//
//	service serve none|sessions|goroutines [tls]   prints its URL; with tls, writes cert.pem
//	service get URL
package main

import (
	"encoding/pem"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"runtime"
	"sync"
)

const (
	opsPerRound = 100
	sessionSize = 4096
	sessionCap  = 50
)

var (
	lock     sync.Mutex
	sessions = map[int][]byte{}
	next     int
)

//go:noinline
func newSession() []byte {
	return make([]byte, sessionSize)
}

func awaitReply(reply <-chan struct{}, done *sync.WaitGroup) {
	<-reply
	done.Done()
}

func work(leak string) {
	lock.Lock()
	defer lock.Unlock()
	for i := 0; i < opsPerRound; i++ {
		sessions[next] = newSession()
		if leak != "sessions" {
			delete(sessions, next-sessionCap)
		}
		next++
	}
	var done sync.WaitGroup
	done.Add(1)
	reply := make(chan struct{})
	go awaitReply(reply, &done)
	if leak != "goroutines" {
		close(reply)
		done.Wait()
	}
}

func metrics(out http.ResponseWriter, request *http.Request) {
	lock.Lock()
	defer lock.Unlock()
	fmt.Fprintf(out, "go_goroutines %d\nworkqueue_depth %d\n", runtime.NumGoroutine(), len(sessions))
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if request.TLS == nil { // the test of TLS takes no profile, and so forces no collection
		fmt.Fprintf(out, "go_memstats_heap_alloc_bytes %d\n", stats.HeapAlloc)
	}
}

func serve(leak string, secure bool) {
	http.HandleFunc("/work", func(http.ResponseWriter, *http.Request) { work(leak) })
	http.HandleFunc("/metrics", metrics)
	server := httptest.NewUnstartedServer(http.DefaultServeMux)
	if secure {
		server.StartTLS()
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		if err := os.WriteFile("cert.pem", certificate, 0o600); err != nil {
			log.Fatal(err)
		}
	} else {
		server.Start()
	}
	fmt.Println(server.URL)
	select {}
}

func main() {
	if os.Args[1] == "serve" {
		serve(os.Args[2], len(os.Args) > 3)
	} else if _, err := http.Get(os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
