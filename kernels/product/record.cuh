// How a tile of a long record reaches shared memory, whatever its alignment.
#pragma once

#include "product/runs.cuh"

// Partial sectors are slow to move. So the lanes that share a line of LENGTH pieces turn until they
// line up with the sectors, and those that fall off its start take its end. The turn is the same
// for all lines that are a multiple of PERIOD bytes apart.
template <class Piece, int LENGTH, int PERIOD> struct turned_lane {
    static constexpr int RUNS = LENGTH / WARP;
    static_assert(LENGTH % WARP == 0);
    int place;

    INLINE turned_lane(const Piece *line)
        : place(threadIdx.x % WARP - unsigned(uint64_t(line)) % PERIOD / sizeof(Piece)) {}

    INLINE int operator[](int run) const {
        return run == 0 && place < 0 ? place + LENGTH : place + run * WARP;
    }
};

// HEIGHT samples, which are rows, of BREADTH channels. The first MOVERS threads of a block fetch
// them, in lines that are skewed as in runs.cuh. Rows that lie end to end are one run.
template <class T, int HEIGHT, int BREADTH, bool BY_COLUMNS, int PITCH, int MOVERS>
struct record_tile {
    static constexpr int LINES = BY_COLUMNS ? BREADTH : HEIGHT,
                         SPAN = BY_COLUMNS ? HEIGHT : BREADTH;
    static constexpr int PACKET = PACKET_LENGTH<T>, PACKETS = (SPAN + PACKET - 1) / PACKET;
    static constexpr bool ONE_RUN = PITCH == SPAN;
    using Packet = wide_packet<T>;
    using View = shared_tile<T, BY_COLUMNS, PITCH>;
    using Room = T[LINES * PITCH + PACKET];
    const gl_stack &record;
    const T *member;
    T *room;

    // Starts at this element. It serves the rows and columns that are multiples of four from it.
    INLINE View from(int sample, int channel) const {
        return View{room + skew(BY_COLUMNS ? channel : sample)}.from(sample, channel);
    }

    // Samples past the record's end are zeros. Packets would reach past the ends of their lines.
    INLINE void fetch(int64_t first) const {
        const T *corner = member + first * record.row_stride;
        if (stride() != 1 || first + HEIGHT + PACKET - 1 > record.rows)
            copy_elements(corner, indices_left(first, record.rows, HEIGHT));
        else if constexpr (ONE_RUN)
            fetch_run<MOVERS>(room, corner, LINES * SPAN);
        else
            copy_packets(corner);
    }

  private:
    INLINE int64_t line_stride() const {
        return BY_COLUMNS ? record.column_stride : record.row_stride;
    }
    INLINE int64_t stride() const { return BY_COLUMNS ? record.row_stride : record.column_stride; }

    // It is the same in every tile, and for every fourth line.
    INLINE int skew(int line) const {
        return skew_of(member + (ONE_RUN ? 0 : line * line_stride()));
    }

    INLINE Packet *target_of(int line) const {
        return reinterpret_cast<Packet *>(room + line * PITCH);
    }

    INLINE const Packet *source_of(const T *corner, int line) const {
        return reinterpret_cast<const Packet *>(corner + line * line_stride() - skew(line));
    }

    INLINE void copy_elements(const T *corner, int samples) const {
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < LINES * SPAN; i += MOVERS) {
            const int line = i / SPAN, place = i % SPAN;
            copy_async(room + line * PITCH + skew(line) + place,
                       corner + line * line_stride() + place * stride(),
                       (BY_COLUMNS ? place : line) < samples);
        }
    }

    INLINE void copy_packets(const T *corner) const {
        if constexpr (BY_COLUMNS) {
            constexpr int DOWN = MOVERS / WARP;
            const int first = threadIdx.x / WARP;
            const turned_lane<Packet, PACKETS, DOWN * sizeof(T)> lane(source_of(corner, first));
            const T *source = source_of(corner, first)->item;
#pragma unroll 2
            for (int line = first; line < LINES; line += DOWN, source += DOWN * line_stride())
#pragma unroll
                for (int run = 0; run < lane.RUNS; run++)
                    copy_async(target_of(line) + lane[run],
                               reinterpret_cast<const Packet *>(source) + lane[run]);
        } else {
            constexpr int DOWN = MOVERS / PACKETS / PACKET * PACKET;
            const int first = threadIdx.x / PACKETS, place = threadIdx.x % PACKETS;
            const T *source = source_of(corner, first)->item + place * PACKET;
#pragma unroll 4
            for (int line = first < DOWN ? first : LINES; line < LINES;
                 line += DOWN, source += DOWN * line_stride())
                copy_async(target_of(line) + place, reinterpret_cast<const Packet *>(source));
        }
#pragma unroll
        for (int first = 0; PACKET > 1 && first < LINES; first += MOVERS) {
            const int line = first + threadIdx.x;
            if (line < LINES && skew(line) + SPAN > PACKETS * PACKET)
                copy_async(target_of(line) + PACKETS, source_of(corner, line) + PACKETS);
        }
    }
};
