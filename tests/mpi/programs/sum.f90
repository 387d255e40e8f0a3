! Fortran bindings reach C by the PMPI names.
program sum
    use iso_c_binding
    use mpi
    implicit none
    interface
        subroutine gpu_start() bind(c)
        end subroutine
        type(c_ptr) function gpu_allocate(bytes) bind(c)
            import
            integer(c_size_t), value :: bytes
        end function
        subroutine gpu_copy(to, from, bytes) bind(c)
            import
            integer :: to(*), from(*)
            integer(c_size_t), value :: bytes
        end subroutine
    end interface
    integer, parameter :: n = 50000
    integer(c_size_t), parameter :: bytes = 4 * n
    integer, pointer, contiguous :: gpu(:)
    integer :: host(n), rank, ranks, request, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call gpu_start()
    call c_f_pointer(gpu_allocate(bytes), gpu, [n])
    host = 1
    call gpu_copy(gpu, host, bytes)
    call MPI_Allreduce(MPI_IN_PLACE, gpu, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Iallreduce(MPI_IN_PLACE, gpu, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call gpu_copy(host, gpu, bytes)
    call MPI_Finalize(error)
    if (all(host == ranks * ranks)) print '(a, i0, a)', 'rank ', rank, ' is right'
end program
