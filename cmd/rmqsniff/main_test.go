package main

import (
	"testing"

	"rmqsniff/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }
