package main

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"rmqsniff/internal/bounded"
	"rmqsniff/internal/prose"
)

// baseMemory is what the program takes besides its tables: buffers for reading and writing, and the runtime.
const baseMemory = 24 << 20

// memorySize is the flag --memory.
type memorySize struct{ size }

func (m *memorySize) Set(text string) error {
	err := m.size.Set(text)
	if err == nil && bounded.Budget(m.size) < bounded.Least {
		return prose.Errorf("the least is %sMiB; give a unit, as in 512MiB", int64(bounded.Least>>20))
	}
	return err
}

// budget returns what the user gave, or else the default for this machine.
func (m *memorySize) budget() bounded.Budget {
	if m.size > 0 {
		return bounded.Budget(m.size)
	}
	containerLimit, err := memlimit.FromCgroup()
	if err != nil { // there is no limit
		return bounded.Default
	}
	half := bounded.Budget(min(containerLimit/2, uint64(bounded.Default)))
	return max(half, bounded.Least)
}

// limitHeap makes the collector work harder, and not let the heap double, as the tables near their budget.
// GOMEMLIMIT overrides it.
func limitHeap(memory bounded.Budget) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(memory) + baseMemory)
	}
}
