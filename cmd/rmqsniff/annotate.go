package main

import (
	"time"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/model"
	"rmqsniff/internal/present/annotate"
	"rmqsniff/internal/run"
)

// newAnnotator gives --annotate a doctor of its own, as most commands have none. It follows -Y, and --slow where the command has that.
func (f *flags) newAnnotator(options *run.Options) *annotate.Annotator {
	var slow time.Duration
	flag := f.command.Flags().Lookup("slow")
	if flag != nil {
		slow, _ = time.ParseDuration(flag.Value.String()) // 0 stands for the usual
	}
	m := model.New(model.Options{Memory: options.Pipeline.Memory, Select: options.Filter.Selection(), Forgets: f.isLive()})
	return annotate.New(m, doctor.New(m, rules.All(), slow))
}
