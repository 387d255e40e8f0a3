/* What differs between the two binary interfaces. Open MPI's handles are addresses of exported objects, and
 * MPICH's are fixed numbers. */
#pragma once

// clang-format off
/* X(MPI's name, field, in Open MPI, in MPICH) */
#define ABI_NUMBERS(X)                                  \
    X(MPI_IN_PLACE, in_place, 1, -1)                    \
    X(MPI_STATUS_IGNORE, status_ignore, 0, 1)           \
    X(MPI_STATUSES_IGNORE, statuses_ignore, 0, 1)       \
    X(MPI_PROC_NULL, proc_null, -2, -1)                 \
    X(MPI_ROOT, root, -4, -3)                           \
    X(MPI_UNDEFINED, undefined, -32766, -32766)         \
    X(MPI_CART, cart, 1, 2)                             \
    X(MPI_GRAPH, graph, 2, 1)                           \
    X(MPI_DIST_GRAPH, dist_graph, 3, 3)                 \
    X(MPI_COMBINER_NAMED, combiner_named, 0, 1)         \
    X(MPI_ERR_UNSUPPORTED_OPERATION, unsupported, 52, 44) \
    X(sizeof(MPI_Status), status_bytes, 24, 20)         \
    X(sizeof(MPI_Request), handle_bytes, 8, 4)

#define ABI_HANDLES(X)                                                  \
    X(MPI_COMM_WORLD, world, ompi_mpi_comm_world, 0x44000000)           \
    X(MPI_COMM_SELF, self, ompi_mpi_comm_self, 0x44000001)              \
    X(MPI_COMM_NULL, no_comm, ompi_mpi_comm_null, 0x04000000)           \
    X(MPI_DATATYPE_NULL, no_type, ompi_mpi_datatype_null, 0x0c000000)   \
    X(MPI_REQUEST_NULL, no_request, ompi_request_null, 0x2c000000)      \
    X(MPI_BYTE, byte, ompi_mpi_byte, 0x4c00010d)                        \
    X(MPI_BOR, bitwise_or, ompi_mpi_op_bor, 0x58000008)

/* X(MPI's name, gcomm's, in Open MPI, in MPICH) */
#define ABI_OPERATIONS(X)                                   \
    X(MPI_SUM, GCOMM_SUM, ompi_mpi_op_sum, 0x58000003)      \
    X(MPI_PROD, GCOMM_PROD, ompi_mpi_op_prod, 0x58000004)   \
    X(MPI_MIN, GCOMM_MIN, ompi_mpi_op_min, 0x58000002)      \
    X(MPI_MAX, GCOMM_MAX, ompi_mpi_op_max, 0x58000001)      \
    X(MPI_BAND, GCOMM_AND, ompi_mpi_op_band, 0x58000006)    \
    X(MPI_BOR, GCOMM_OR, ompi_mpi_op_bor, 0x58000008)       \
    X(MPI_BXOR, GCOMM_XOR, ompi_mpi_op_bxor, 0x5800000a)

/* The basic datatypes, most used first. X(MPI's name, family, in Open MPI, in MPICH) */
#define ABI_TYPES(X)                                                                    \
    X(MPI_DOUBLE, FAMILY_REAL, ompi_mpi_double, 0x4c00080b)                             \
    X(MPI_INT, FAMILY_SIGNED, ompi_mpi_int, 0x4c000405)                                 \
    X(MPI_FLOAT, FAMILY_REAL, ompi_mpi_float, 0x4c00040a)                               \
    X(MPI_BYTE, FAMILY_UNSIGNED, ompi_mpi_byte, 0x4c00010d)                             \
    X(MPI_CHAR, FAMILY_OPAQUE, ompi_mpi_char, 0x4c000101)                               \
    X(MPI_DOUBLE_PRECISION, FAMILY_REAL, ompi_mpi_dblprec, 0x4c00081f)                  \
    X(MPI_INTEGER, FAMILY_SIGNED, ompi_mpi_integer, 0x4c00041b)                         \
    X(MPI_LONG, FAMILY_SIGNED, ompi_mpi_long, 0x4c000807)                               \
    X(MPI_LONG_LONG, FAMILY_SIGNED, ompi_mpi_long_long_int, 0x4c000809)                 \
    X(MPI_SHORT, FAMILY_SIGNED, ompi_mpi_short, 0x4c000203)                             \
    X(MPI_SIGNED_CHAR, FAMILY_SIGNED, ompi_mpi_signed_char, 0x4c000118)                 \
    X(MPI_UNSIGNED, FAMILY_UNSIGNED, ompi_mpi_unsigned, 0x4c000406)                     \
    X(MPI_UNSIGNED_LONG, FAMILY_UNSIGNED, ompi_mpi_unsigned_long, 0x4c000808)           \
    X(MPI_UNSIGNED_LONG_LONG, FAMILY_UNSIGNED, ompi_mpi_unsigned_long_long, 0x4c000819) \
    X(MPI_UNSIGNED_SHORT, FAMILY_UNSIGNED, ompi_mpi_unsigned_short, 0x4c000204)         \
    X(MPI_UNSIGNED_CHAR, FAMILY_UNSIGNED, ompi_mpi_unsigned_char, 0x4c000102)           \
    X(MPI_INT8_T, FAMILY_SIGNED, ompi_mpi_int8_t, 0x4c000137)                           \
    X(MPI_INT16_T, FAMILY_SIGNED, ompi_mpi_int16_t, 0x4c000238)                         \
    X(MPI_INT32_T, FAMILY_SIGNED, ompi_mpi_int32_t, 0x4c000439)                         \
    X(MPI_INT64_T, FAMILY_SIGNED, ompi_mpi_int64_t, 0x4c00083a)                         \
    X(MPI_UINT8_T, FAMILY_UNSIGNED, ompi_mpi_uint8_t, 0x4c00013b)                       \
    X(MPI_UINT16_T, FAMILY_UNSIGNED, ompi_mpi_uint16_t, 0x4c00023c)                     \
    X(MPI_UINT32_T, FAMILY_UNSIGNED, ompi_mpi_uint32_t, 0x4c00043d)                     \
    X(MPI_UINT64_T, FAMILY_UNSIGNED, ompi_mpi_uint64_t, 0x4c00083e)                     \
    X(MPI_INTEGER4, FAMILY_SIGNED, ompi_mpi_integer4, 0x4c000430)                       \
    X(MPI_INTEGER8, FAMILY_SIGNED, ompi_mpi_integer8, 0x4c000831)                       \
    X(MPI_REAL, FAMILY_REAL, ompi_mpi_real, 0x4c00041c)                                 \
    X(MPI_REAL4, FAMILY_REAL, ompi_mpi_real4, 0x4c000427)                               \
    X(MPI_REAL8, FAMILY_REAL, ompi_mpi_real8, 0x4c000829)                               \
    X(MPI_COMPLEX, FAMILY_COMPLEX, ompi_mpi_cplex, 0x4c00081e)                          \
    X(MPI_DOUBLE_COMPLEX, FAMILY_COMPLEX, ompi_mpi_dblcplex, 0x4c001022)                \
    X(MPI_C_FLOAT_COMPLEX, FAMILY_COMPLEX, ompi_mpi_c_float_complex, 0x4c000840)        \
    X(MPI_C_DOUBLE_COMPLEX, FAMILY_COMPLEX, ompi_mpi_c_double_complex, 0x4c001041)      \
    X(MPI_CXX_FLOAT_COMPLEX, FAMILY_COMPLEX, ompi_mpi_cxx_cplex, 0x4c000834)            \
    X(MPI_CXX_DOUBLE_COMPLEX, FAMILY_COMPLEX, ompi_mpi_cxx_dblcplex, 0x4c001035)        \
    X(MPI_COMPLEX8, FAMILY_COMPLEX, ompi_mpi_complex8, 0x4c000828)                      \
    X(MPI_COMPLEX16, FAMILY_COMPLEX, ompi_mpi_complex16, 0x4c00102a)                    \
    X(MPI_INTEGER1, FAMILY_SIGNED, ompi_mpi_integer1, 0x4c00012d)                       \
    X(MPI_INTEGER2, FAMILY_SIGNED, ompi_mpi_integer2, 0x4c00022f)                       \
    X(MPI_AINT, FAMILY_SIGNED, ompi_mpi_aint, 0x4c000843)                               \
    X(MPI_OFFSET, FAMILY_SIGNED, ompi_mpi_offset, 0x4c000844)                           \
    X(MPI_COUNT, FAMILY_SIGNED, ompi_mpi_count, 0x4c000845)                             \
    X(MPI_CHARACTER, FAMILY_OPAQUE, ompi_mpi_character, 0x4c00011a)                     \
    X(MPI_WCHAR, FAMILY_OPAQUE, ompi_mpi_wchar, 0x4c00040e)                             \
    X(MPI_LONG_DOUBLE, FAMILY_OPAQUE, ompi_mpi_long_double, 0x4c00100c)                 \
    X(MPI_PACKED, FAMILY_OPAQUE, ompi_mpi_packed, 0x4c00010f)
// clang-format on
