package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
)

type rangeError struct{ n int64 }

func (e *rangeError) Error() string { return "out of range" }

//go:noinline
func below(limit int64) error {
	if number >= limit {
		return &rangeError{number}
	}
	return nil
}

func inlined(limit int64) error {
	if number >= limit {
		return &rangeError{number}
	}
	return nil
}

//go:noinline
func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("wrapped: %w", err)
}

//go:noinline
func passes(limit int64) (n int, err error) {
	if err = below(limit); err != nil {
		sink = fmt.Sprint(limit)
		return
	}
	if err := inlined(limit); err != nil {
		return 0, errors.Join(io.EOF, err)
	}
	if limit < 0 {
		sink = fmt.Sprint(limit)
		return 0, io.EOF
	}
	return 1, wrap(below(limit))
}

func GoodMust() {
	if _, err := passes(number + 1); err != nil {
		panic(err)
	}
}

func GoodAtoi() {
	if _, err := strconv.Atoi(text[:5]); err != nil {
		panic(err)
	}
}

//go:noinline
func swallowsOne() error {
	err := below(0)
	if _, ok := err.(*rangeError); ok {
		return nil
	}
	return err
}

//go:noinline
func overwrites() error {
	err := below(0)
	err = below(number + 1)
	return err
}

//go:noinline
func clears() (err error) {
	defer func() { err = nil }()
	return below(0)
}

var lastError error

//go:noinline
func returnsVariable() error {
	sink = new(encoder)
	return lastError
}

//go:noinline
func retries() error {
	var err error
	for _, limit := range [...]int64{0, number + 1} {
		if err = below(limit); err == nil {
			break
		}
	}
	return err
}

//go:noinline
func panics() {
	if err := below(0); err != nil {
		panic(err)
	}
}

func BadIgnored()        { _ = below(0) }
func BadInlinedIgnored() { sink = inlined(0) }
func BadAtoi()           { _, lastAtoi = strconv.Atoi("x") }

var lastAtoi error

func BadSwallowed() {
	if err := swallowsOne(); err != nil {
		panic(err)
	}
}

func BadOverwritten() {
	if err := overwrites(); err != nil {
		panic(err)
	}
}

func BadCleared() {
	if err := clears(); err != nil {
		panic(err)
	}
}

func BadVariable() {
	if err := returnsVariable(); err != nil {
		panic(err)
	}
}

func BadRetried() {
	if err := retries(); err != nil {
		panic(err)
	}
}

func BadRecovered() {
	defer func() { recover() }()
	panics()
}
