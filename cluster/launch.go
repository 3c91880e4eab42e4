package cluster

import (
	"os"
	"strconv"
)

// Launched returns this process's rank and the number of ranks, as Open MPI's
// mpirun, MPICH's or Slurm's srun left them in the environment. With no launcher they are 0 and 1.
func Launched() (rank, size int) {
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
		{"PMI_RANK", "PMI_SIZE"},
		{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
	} {
		rank, _ = strconv.Atoi(os.Getenv(names[0]))
		if size, _ = strconv.Atoi(os.Getenv(names[1])); size > 0 {
			return rank, size
		}
	}
	return 0, 1
}
