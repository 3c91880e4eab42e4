//go:build !mpi

package mpi

func join() (World, error) { return nil, ErrNotBuilt }
