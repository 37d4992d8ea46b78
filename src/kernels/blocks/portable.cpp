// Between the portable layout and panels.
#include "kernels/blocks/codes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Reads and writes a plane's bits of the 16 codes of a unit.
class PlaneAccess {
 public:
  explicit PlaneAccess(BitPlane plane) : plane_(plane), per_byte_(plane.bits == 0 ? 1 : 8 / plane.bits) {
    for (int lane = 0; lane < 16; ++lane) {
      spread_[lane] = static_cast<uint8_t>(lane / per_byte_);
      lowest_[lane] = static_cast<uint8_t>(1 << lane % per_byte_ * plane.bits);
    }
  }

  // To the unit that starts at this index of a block.
  void move_to(size_t index) {
    if (plane_.bits == 0) return;
    const size_t runs = index / plane_.run;
    at_ = plane_.at + runs / per_byte_ * plane_.run + index % plane_.run;
    shift_ = static_cast<int>(runs % per_byte_) * plane_.bits;
  }

  FT_INLINE u8x16 read(const uint8_t* codes) const {
    if (plane_.bits == 0) return u8x16{};
    const uint8_t* bytes = codes + at_;
    if (plane_.run != 1) return load<u8x16>(bytes) >> shift_ & static_cast<uint8_t>((1 << plane_.bits) - 1);
    const uint64_t packed = plane_.bits == 4   ? load<uint64_t>(bytes)
                            : plane_.bits == 2 ? load<uint32_t>(bytes)
                                               : load<uint16_t>(bytes);
    const u8x16 spread = look_up(std::bit_cast<u8x16>(splat<Vector<uint64_t>>(packed)), spread_);
    u8x16 values{};
    u8x16 source = lowest_;
    u8x16 target = constant<uint8_t{1}>();
    for (int bit = 0; bit < plane_.bits; ++bit, source += source, target += target)
      values |= std::bit_cast<u8x16>((spread & source) == source) & target;
    return values;
  }

  // Into zeros.
  void write(uint8_t* codes, u8x16 values) const {
    if (plane_.bits == 0) return;
    uint8_t* bytes = codes + at_;
    values &= static_cast<uint8_t>((1 << plane_.bits) - 1);
    if (plane_.run != 1) return store(bytes, load<u8x16>(bytes) | values << shift_);
    for (int lane = 0; lane < 16; ++lane) bytes[spread_[lane]] |= static_cast<uint8_t>(values[lane] * lowest_[lane]);
  }

 private:
  BitPlane plane_;
  int per_byte_;
  // For runs of one: each code's byte, and its lowest bit there.
  u8x16 spread_{};
  u8x16 lowest_{};
  size_t at_ = 0;
  int shift_ = 0;
};

// A unit as the codes of each output, or as the vectors of codes.h.
using Unit = std::array<u32x4, kUnitVectors>;

FT_INLINE Unit by_step(Unit unit) {
  transpose(unit[0], unit[1], unit[2], unit[3]);
  transpose(unit[4], unit[5], unit[6], unit[7]);
  return {unit[0], unit[4], unit[1], unit[5], unit[2], unit[6], unit[3], unit[7]};
}

FT_INLINE Unit by_output(Unit unit) {
  transpose(unit[0], unit[2], unit[4], unit[6]);
  transpose(unit[1], unit[3], unit[5], unit[7]);
  return {unit[0], unit[2], unit[4], unit[6], unit[1], unit[3], unit[5], unit[7]};
}

// Moves rows one way or the other.
class Transfer {
 public:
  Transfer(const BlockMatrix& matrix, bool imports)
      : matrix_(matrix),
        imports_(imports),
        format_(format_of(matrix.row.encoding)),
        bits_(info(matrix.row.encoding).bits),
        row_bytes_(matrix.row.bytes()),
        flips_(bits_ == 8 ? std::bit_cast<u8x16>(splat<u16x8>(flipped_bits())) : u8x16{}),
        pieces_(bits_),
        low_(format_.low),
        high_(format_.high) {
    if (format_.codes == Codes::kSigned) flips_ ^= 0x80;
  }

  void run(size_t first, size_t count, uint8_t* rows) {
    while (count != 0) {
      first_ = first % kPanelOutputs;
      count_ = std::min(count, kPanelOutputs - first_);
      move_panel(matrix_.headers(first), matrix_.codes(first), rows);
      first += count_;
      count -= count_;
      rows += count_ * row_bytes_;
    }
  }

 private:
  void move_panel(uint8_t* headers, uint8_t* units, uint8_t* rows) {
    const BlockRow row = matrix_.row;
    for (uint8_t *block = rows, *end = rows + row_bytes_; block != end; block += row.block_bytes()) {
      for (size_t byte = 0; byte < info(row.encoding).header_bytes; ++byte, headers += kPanelOutputs) {
        uint8_t* portable = block + byte + (byte < format_.codes_at ? 0 : row.code_bytes());
        for (uint8_t *held = headers + first_, *last = held + count_; held != last; ++held, portable += row_bytes_) {
          *(imports_ ? held : portable) = *(imports_ ? portable : held);
        }
      }
      for (size_t index = 0; index < row.block_size; index += kUnitInputs, units += size_t{16} * bits_) {
        low_.move_to(index);
        high_.move_to(index);
        imports_ ? import_unit(units, block + format_.codes_at) : export_unit(units, block + format_.codes_at);
      }
    }
  }

  void import_unit(uint8_t* stored, const uint8_t* codes) const {
    Unit unit{};
    for (size_t output = first_; output < first_ + count_; ++output, codes += row_bytes_) {
      u8x16 values = low_.read(codes);
      if (format_.high.bits != 0) values |= high_.read(codes) << format_.low.bits;
      unit[output] = std::bit_cast<u32x4>(values ^ flips_);
    }
    unit = by_step(unit);
    for (size_t index = 0; index < pieces_.count; ++index) {
      const Piece piece = pieces_.all[index];
      const u32x4 bits = unit[piece.code] >> piece.to & 0x01010101U * ((1U << piece.width) - 1);
      uint8_t* vector = stored + size_t{16} * piece.vector;
      store(vector, load<u32x4>(vector) | bits << piece.from);
    }
  }

  void export_unit(const uint8_t* stored, uint8_t* codes) const {
    Unit unit{};
    unpack_units(bits_, false, stored, 1, reinterpret_cast<uint8_t*>(unit.data()));
    unit = by_output(unit);
    for (size_t output = first_; output < first_ + count_; ++output, codes += row_bytes_) {
      const u8x16 values = std::bit_cast<u8x16>(unit[output]) ^ flips_;
      low_.write(codes, values);
      if (format_.high.bits != 0) high_.write(codes, values >> format_.low.bits);
    }
  }

  const BlockMatrix& matrix_;
  bool imports_;
  const BlockFormat& format_;
  int bits_;
  size_t row_bytes_;
  u8x16 flips_;
  Pieces pieces_;
  PlaneAccess low_;
  PlaneAccess high_;
  // The outputs of the current panel that are moved.
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace

void import_rows(const BlockMatrix& matrix, size_t first, size_t count, const uint8_t* rows) {
  Transfer(matrix, true).run(first, count, const_cast<uint8_t*>(rows));
}

void export_rows(const BlockMatrix& matrix, size_t first, size_t count, uint8_t* rows) {
  std::fill_n(rows, count * matrix.row.bytes(), 0);
  Transfer(matrix, false).run(first, count, rows);
}

}  // namespace ft::kernels
