// Rank N adds (N + 1) * 100000 times. MPI's header is not needed to lint the rest.
#if __has_include(<mpi.h>)
#include <mpi.h>
#endif
#include <stdio.h>

double work(int additions);

__attribute__((noinline)) double work(int additions)
{
    volatile double sum = 0;
    for (int i = 0; i < additions; i++)
        sum += 1;
    return sum;
}

#ifdef MPI_VERSION
int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double own = work((rank + 1) * 100000);
    double sum;
    MPI_Reduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %.0f\n", sum);
    return MPI_Finalize();
}
#endif
