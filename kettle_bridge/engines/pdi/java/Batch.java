package kettlebridge;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.util.Arrays;
import java.util.Base64;
import java.util.Date;

/** Rows to and from the columnar bytes that batches.py describes. Uses no PDI class. */
public class Batch {
  // Kettle's own numbers for its types.
  public static final int NUMBER = 1, STRING = 2, DATE = 3, BOOLEAN = 4, INTEGER = 5, BIGNUMBER = 6,
      SERIALIZABLE = 7, BINARY = 8, TIMESTAMP = 9;

  private final int[] types;
  private final byte[][] valid;
  private final long[][] slots;
  private final ByteArrayOutputStream[] data;
  public int rows;
  public long dataBytes;

  public Batch(int[] types) {
    this.types = types;
    valid = new byte[types.length][8];
    slots = new long[types.length][64];
    data = new ByteArrayOutputStream[types.length];
    for (int c = 0; c < types.length; c++) {
      data[c] = new ByteArrayOutputStream();
    }
  }

  /** Copies a row's values, so that a later step may change the row in place. */
  public void add(Object[] row) {
    for (int c = 0; c < types.length; c++) {
      if (rows == slots[c].length) {
        slots[c] = Arrays.copyOf(slots[c], rows * 2);
        valid[c] = Arrays.copyOf(valid[c], rows / 4);
      }
      Object value = row[c];
      if (value != null) {
        valid[c][rows >> 3] |= (byte) (1 << (rows & 7));
      }
      if (hasData(types[c])) {
        if (value != null) {
          byte[] bytes = toData(value);
          data[c].write(bytes, 0, bytes.length);
          dataBytes += bytes.length;
        }
        slots[c][rows] = data[c].size();
      } else if (value != null) {
        slots[c][rows] = toSlot(types[c], value);
      }
    }
    rows++;
  }

  /** The batch in Base64, for a small one that py4j returns: it does so far faster with text than with bytes. */
  public String encode() {
    return Base64.getEncoder().encodeToString(toBytes());
  }

  public byte[] toBytes() {
    int bitmap = padded((rows + 7) / 8);
    int size = 16;
    for (int c = 0; c < types.length; c++) {
      size += 16 + bitmap + 8 * rows + padded(data[c].size());
    }
    ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    out.putLong(rows).putLong(types.length);
    for (int c = 0; c < types.length; c++) {
      out.putLong(types[c]).put(valid[c], 0, bitmap).putLong(0);
      out.asLongBuffer().put(slots[c], 0, rows);
      ((Buffer) out).position(out.position() + 8 * rows);
      out.put(data[c].toByteArray()).put(new byte[padded(data[c].size()) - data[c].size()]);
    }
    return out.array();
  }

  /** The rows of a batch, each with `spare` empty places at its end. */
  public static Object[][] decode(byte[] bytes, int spare) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int count = (int) in.getLong(0);
    int columns = (int) in.getLong(8);
    Object[][] rows = new Object[count][];
    for (int r = 0; r < count; r++) {
      rows[r] = new Object[columns + spare];
    }
    int at = 16;
    for (int c = 0; c < columns; c++) {
      int type = (int) in.getLong(at);
      int validAt = at + 8;
      int slotsAt = validAt + padded((count + 7) / 8) + 8;
      int dataAt = slotsAt + 8 * count;
      for (int r = 0; r < count; r++) {
        if ((bytes[validAt + (r >> 3)] & (1 << (r & 7))) == 0) {
          continue;
        }
        long slot = in.getLong(slotsAt + 8 * r);
        if (hasData(type)) {
          int start = (int) in.getLong(slotsAt + 8 * r - 8);
          rows[r][c] = fromData(type, bytes, dataAt + start, (int) slot - start);
        } else {
          rows[r][c] = fromSlot(type, slot);
        }
      }
      at = dataAt + (hasData(type) ? padded((int) in.getLong(dataAt - 8)) : 0);
    }
    return rows;
  }

  /** The class that a value of the type must have, or null for a type that cannot cross. */
  public static Class classOf(int type) {
    switch (type) {
      case NUMBER: return Double.class;
      case STRING: return String.class;
      case DATE: return Date.class;
      case BOOLEAN: return Boolean.class;
      case INTEGER: return Long.class;
      case BIGNUMBER: return BigDecimal.class;
      case SERIALIZABLE: return Foreign.class;
      case BINARY: return byte[].class;
      case TIMESTAMP: return Date.class;
      default: return null;
    }
  }

  private static boolean hasData(int type) {
    return type == STRING || type == BIGNUMBER || type == BINARY || type == SERIALIZABLE;
  }

  private static int padded(int size) {
    return (size + 7) & ~7;
  }

  private static long toSlot(int type, Object value) {
    switch (type) {
      case NUMBER: return Double.doubleToRawLongBits(((Double) value).doubleValue());
      case BOOLEAN: return ((Boolean) value).booleanValue() ? 1L : 0L;
      case INTEGER: return ((Long) value).longValue();
      case DATE: return ((Date) value).getTime();
      default:
        long belowMilli = value instanceof Timestamp ? (long) (((Timestamp) value).getNanos() / 1000 % 1000) : 0L;
        return Math.multiplyExact(((Date) value).getTime(), 1000L) + belowMilli;
    }
  }

  private static Object fromSlot(int type, long slot) {
    switch (type) {
      case NUMBER: return Double.valueOf(Double.longBitsToDouble(slot));
      case BOOLEAN: return Boolean.valueOf(slot != 0L);
      case INTEGER: return Long.valueOf(slot);
      case DATE: return new Date(slot);
      default:
        Timestamp timestamp = new Timestamp(Math.floorDiv(slot, 1000000L) * 1000L);
        timestamp.setNanos((int) Math.floorMod(slot, 1000000L) * 1000);
        return timestamp;
    }
  }

  private static byte[] toData(Object value) {
    if (value instanceof Foreign) {
      return ((Foreign) value).bytes;
    }
    return value instanceof byte[] ? (byte[]) value : value.toString().getBytes(StandardCharsets.UTF_8);
  }

  private static Object fromData(int type, byte[] bytes, int start, int length) {
    if (type == BINARY || type == SERIALIZABLE) {
      byte[] copy = Arrays.copyOfRange(bytes, start, start + length);
      return type == BINARY ? (Object) copy : (Object) new Foreign(copy);
    }
    String text = new String(bytes, start, length, StandardCharsets.UTF_8);
    return type == BIGNUMBER ? (Object) new BigDecimal(text) : (Object) text;
  }

  /** A host's value of a type that Kettle lacks. It can follow its row, but cannot be read. */
  public static class Foreign {
    public final byte[] bytes;

    public Foreign(byte[] bytes) {
      this.bytes = bytes;
    }

    public String toString() {
      throw new IllegalStateException(
          "The step reads a column of a type that Kettle lacks, such as an array. Convert it in the host first.");
    }
  }
}
