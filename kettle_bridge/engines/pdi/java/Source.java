package kettlebridge;

import java.util.LinkedList;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.row.RowDataUtil;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.row.value.ValueMetaFactory;
import org.pentaho.di.core.variables.VariableSpace;
import org.pentaho.di.repository.Repository;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.step.BaseStep;
import org.pentaho.di.trans.step.StepDataInterface;
import org.pentaho.di.trans.step.StepInterface;
import org.pentaho.di.trans.step.StepMeta;
import org.pentaho.di.trans.step.StepMetaInterface;
import org.pentaho.di.trans.steps.injector.InjectorMeta;
import org.pentaho.metastore.api.IMetaStore;

/** The step that stands in for an input step and emits the host's batches. */
public class Source extends InjectorMeta {
  private static final int BATCHES_AHEAD = 2;

  private final RowMetaInterface fields;
  private final RowMetaInterface arriving;
  private final Object lock;
  private final LinkedList waiting = new LinkedList();
  private boolean ended;

  public Source(RowMetaInterface fields, RowMetaInterface arriving, Object lock) {
    this.arriving = arriving;
    this.fields = fields;
    this.lock = lock;
    allocate(fields.size());
    for (int i = 0; i < fields.size(); i++) {
      getFieldname()[i] = fields.getValueMeta(i).getName();
      getType()[i] = fields.getValueMeta(i).getType();
      getLength()[i] = fields.getValueMeta(i).getLength();
      getPrecision()[i] = fields.getValueMeta(i).getPrecision();
    }
  }

  /** Unlike an Injector's, these fields keep their formats. */
  public void getFields(RowMetaInterface row, String name, RowMetaInterface[] info, StepMeta next, VariableSpace space,
      Repository repository, IMetaStore metaStore) {
    row.clear();
    row.addRowMeta(copyOfFields());
  }

  // PDI 11 calls this one instead. The lines are compiled only where the class Bowl exists.
  //Bowl: public void getFields(org.pentaho.di.core.bowl.Bowl bowl, RowMetaInterface row, String name,
  //Bowl:     RowMetaInterface[] info, StepMeta next, VariableSpace space, Repository repository, IMetaStore metaStore) {
  //Bowl:   getFields(row, name, info, next, space, repository, metaStore);
  //Bowl: }

  public RowMetaInterface copyOfFields() {
    return Fields.copy(fields);
  }

  /** Converts, with the field's formats, each column that arrives as another type than its field's. */
  public void convert(Object[][] rows) throws KettleException {
    for (int i = 0; i < fields.size(); i++) {
      ValueMetaInterface field = fields.getValueMeta(i);
      ValueMetaInterface column = arriving.getValueMeta(i);
      if (column.getType() == field.getType()) {
        continue;
      }
      if (column.isString() || field.isString() && field.getConversionMask() != null) {
        column = ValueMetaFactory.cloneValueMeta(field, column.getType());
      }
      for (int r = 0; r < rows.length; r++) {
        Object value = rows[r][i];
        try {
          rows[r][i] = column.isString() && value != null
              ? field.convertDataFromString((String) value, column, null, null, field.getTrimType())
              : field.convertData(column, value);
        } catch (KettleException failure) {
          throw new KettleException("Field '" + field.getName() + "' cannot take the value '" + value + "'.", failure);
        }
      }
    }
  }

  public boolean wantsBatch() {
    synchronized (lock) {
      return !ended && waiting.size() < BATCHES_AHEAD;
    }
  }

  public boolean hasBatch() {
    synchronized (lock) {
      return !waiting.isEmpty();
    }
  }

  /** Queues a batch; null ends the input. */
  public void offer(byte[] batch) {
    synchronized (lock) {
      if (batch == null) {
        ended = true;
      } else {
        waiting.add(batch);
      }
      lock.notifyAll();
    }
  }

  /** The next batch, or null when the input has ended or the step was stopped. */
  public byte[] take(BaseStep step) throws InterruptedException {
    synchronized (lock) {
      while (waiting.isEmpty() && !ended && !step.isStopped()) {
        lock.wait(100L);
      }
      lock.notifyAll();
      return (byte[]) waiting.poll();
    }
  }

  public StepInterface getStep(StepMeta step, StepDataInterface data, int copy, TransMeta meta, Trans trans) {
    return new Emitter(this, step, data, copy, meta, trans);
  }

  public static class Emitter extends BaseStep {
    private final Source source;
    private final RowMetaInterface layout;

    public Emitter(Source source, StepMeta step, StepDataInterface data, int copy, TransMeta meta, Trans trans) {
      super(step, data, copy, meta, trans);
      this.source = source;
      layout = source.copyOfFields();
    }

    public boolean processRow(StepMetaInterface meta, StepDataInterface data) throws KettleException {
      byte[] batch;
      try {
        batch = source.take(this);
      } catch (InterruptedException interrupted) {
        throw new KettleException(interrupted);
      }
      if (batch == null) {
        setOutputDone();
        return false;
      }
      Object[][] rows = Batch.decode(batch, RowDataUtil.OVER_ALLOCATE_SIZE);
      source.convert(rows);
      for (int r = 0; r < rows.length && !isStopped(); r++) {
        incrementLinesRead();
        putRow(layout, rows[r]);
      }
      return true;
    }
  }
}
