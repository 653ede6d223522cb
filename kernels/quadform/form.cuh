// What the kernels share. They close each row t of S K with a dot product: with that row of S for
// a quadratic form, or with t itself for its squared norm (NORMS), where K may have fewer columns.
#pragma once

#include "device/common.cuh"
#include "quadform/arguments.h"

// A real form needs one triangle of K, once the other has been folded onto it.
constexpr bool FOLDED = !is_complex<ELEMENT> && !NORMS;

// One member of the stack of K, in global memory.
struct global_matrix {
    const gl_quadform_arguments &arguments;
    const ELEMENT *data;

    INLINE global_matrix(const gl_quadform_arguments &arguments, int64_t member)
        : arguments(arguments), data(stack_member<ELEMENT>(arguments.k, member)) {}

    INLINE int rows() const { return arguments.k.rows; }
    INLINE int columns() const { return arguments.k.columns; }

    INLINE const ELEMENT *find(int i, int j) const {
        return data + i * arguments.k.row_stride + j * arguments.k.column_stride;
    }

    INLINE ELEMENT operator()(int i, int j) const { return conj_if(arguments.conj_k, *find(i, j)); }

    INLINE ELEMENT or_zero(int i, int j) const {
        return i < rows() && j < columns() ? (*this)(i, j) : ELEMENT{};
    }
};

INLINE ELEMENT add_term(ELEMENT form, ELEMENT t, ELEMENT s) {
    return mul_add(t, conj(NORMS ? t : s), form);
}

using wide = choose<is_complex<ELEMENT>, complex128, double>;

// The form in NumPy's order and in double precision, for where a faster way runs out of range.
INLINE ELEMENT plain_form(const ELEMENT *row, int64_t stride, const global_matrix &k) {
    wide form{};
#pragma unroll 1
    for (int j = 0; j < k.columns(); j++) {
        wide sum{};
#pragma unroll 1
        for (int i = 0; i < k.rows(); i++)
            sum = mul_add(converted<wide>(row[i * stride]), converted<wide>(k(i, j)), sum);
        form = mul_add(sum, conj(converted<wide>(row[j * stride])), form);
    }
    return from_parts<ELEMENT>(real_part(form), imag_part(form));
}

// Folding K can overflow where the form does not.
INLINE ELEMENT mended(ELEMENT form, const gl_quadform_arguments &arguments, int64_t member,
                      int64_t row) {
    const gl_stack &s = arguments.s;
    if (!FOLDED || isfinite(real_part(form)))
        return form;
    return plain_form(stack_member<ELEMENT>(s, member) + row * s.row_stride, s.column_stride,
                      {arguments, member});
}

// One member of the stack of results.
struct results {
    using type = choose<REAL_RESULT, real_of<ELEMENT>, ELEMENT>;
    type *data;
    int64_t stride;

    INLINE results(const gl_stack &q, int64_t member)
        : data(stack_member<type>(q, member)), stride(q.row_stride) {}

    INLINE void store(int64_t row, ELEMENT form) const {
        data[row * stride] = from_parts<type>(real_part(form), imag_part(form));
    }
};
