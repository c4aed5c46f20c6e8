package kettlebridge;

import java.util.LinkedList;
import org.pentaho.di.core.exception.KettleValueException;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.trans.step.RowAdapter;

/** Gathers the rows that an output step writes, and holds the step up while the host is behind. */
public class Sink extends RowAdapter {
  private static final int BATCH_ROWS = 8192, BATCH_BYTES = 4 << 20, BATCHES_AHEAD = 2;
  private static final long LONGEST_WAIT_MILLIS = 100L;

  public final String step;
  public volatile String problem;
  private final RowMetaInterface fields;
  private final Object lock;
  private final LinkedList full = new LinkedList();
  private final int[] types;
  private final Class[] classes;
  private final Object[] values;
  private Batch filling;
  private long fillingSince;
  private RowMetaInterface layout;
  private ValueMetaInterface[] layoutFields;
  private int[] places;
  private boolean closed;

  public Sink(String step, RowMetaInterface fields, Object lock) {
    this.step = step;
    this.fields = fields;
    this.lock = lock;
    types = new int[fields.size()];
    classes = new Class[types.length];
    values = new Object[types.length];
    for (int i = 0; i < types.length; i++) {
      types[i] = fields.getValueMeta(i).getType();
      classes[i] = Batch.classOf(types[i]);
    }
  }

  public void rowWrittenEvent(RowMetaInterface rowLayout, Object[] row) {
    synchronized (lock) {
      try {
        while (full.size() >= BATCHES_AHEAD && !closed) {
          lock.wait();
        }
        if (!closed) {
          add(rowLayout, row);
        }
      } catch (Exception unfit) {
        // Thrown into the step, this could be taken for a bad row and sent down an error hop.
        problem = String.valueOf(unfit.getMessage());
        close();
      }
    }
  }

  /** A full batch, else one that has waited long enough or is the last, else null. The caller holds the lock. */
  public Batch take(boolean last) {
    if (!full.isEmpty()) {
      lock.notifyAll();
      return (Batch) full.poll();
    }
    if (filling == null || !last && System.currentTimeMillis() - fillingSince < LONGEST_WAIT_MILLIS) {
      return null;
    }
    Batch partial = filling;
    filling = null;
    return partial;
  }

  /** Drops all further rows. The caller holds the lock. */
  public void close() {
    closed = true;
    lock.notifyAll();
  }

  private void add(RowMetaInterface rowLayout, Object[] row) throws KettleValueException {
    if (rowLayout != layout) {
      useLayout(rowLayout);
    }
    for (int i = 0; i < types.length; i++) {
      Object value = layoutFields[i].convertToNormalStorageType(places[i] < row.length ? row[places[i]] : null);
      if (value != null && layoutFields[i].getType() != types[i]) {
        throw wrongLayout(rowLayout);
      }
      if (value != null && !classes[i].isInstance(value)) {
        throw new KettleValueException("Field '" + layoutFields[i].getName() + "' is declared as "
            + layoutFields[i].getTypeDesc() + " but holds the " + value.getClass().getName() + " '" + value + "'.");
      }
      values[i] = value;
    }
    if (filling == null) {
      filling = new Batch(types);
      fillingSince = System.currentTimeMillis();
    }
    filling.add(values);
    if (filling.rows == BATCH_ROWS || filling.dataBytes >= BATCH_BYTES) {
      full.add(filling);
      filling = null;
      lock.notifyAll();
    }
  }

  /** Finds each promised field in the rows' own layout: by name when it has the same names, otherwise by place. */
  private void useLayout(RowMetaInterface rowLayout) throws KettleValueException {
    if (rowLayout.size() != types.length) {
      throw wrongLayout(rowLayout);
    }
    boolean sameNames = true;
    for (int i = 0; i < types.length; i++) {
      sameNames &= rowLayout.indexOfValue(fields.getValueMeta(i).getName()) >= 0;
    }
    places = new int[types.length];
    layoutFields = new ValueMetaInterface[types.length];
    for (int i = 0; i < types.length; i++) {
      String name = fields.getValueMeta(i).getName();
      boolean moved = sameNames && !name.equals(rowLayout.getValueMeta(i).getName());
      places[i] = moved ? rowLayout.indexOfValue(name) : i;
      layoutFields[i] = rowLayout.getValueMeta(places[i]);
    }
    layout = rowLayout;
  }

  private KettleValueException wrongLayout(RowMetaInterface rowLayout) {
    return new KettleValueException("The step declares the fields " + fields + " but wrote a row of " + rowLayout
        + ". Add a Select Values step that fixes the fields and their types.");
  }
}
