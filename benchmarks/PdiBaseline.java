package kettlebridge;

import java.util.Arrays;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.row.RowDataUtil;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.trans.RowProducer;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransMeta;

/** Feeds a transformation's Injector from inside the JVM, as a Java program that embeds PDI would. */
public class PdiBaseline {
  /** Seconds to put `total` rows through, going round and round the sample. */
  public double seconds(String file, byte[] sample, long total) throws KettleException {
    Object[][] rows = Batch.decode(sample, 0);
    TransMeta meta = new TransMeta(file);
    RowMetaInterface fields = meta.getStepFields("INPUT");
    long start = System.nanoTime();
    Trans trans = new Trans(meta);
    trans.prepareExecution(null);
    RowProducer producer = trans.addRowProducer("INPUT", 0);
    trans.startThreads();
    for (long sent = 0L; sent < total && !trans.isStopped(); sent++) {
      // Later steps change a row in place, so each needs an array of its own.
      Object[] row = Arrays.copyOf(rows[(int) (sent % rows.length)], fields.size() + RowDataUtil.OVER_ALLOCATE_SIZE);
      while (!producer.putRow(fields, row, false) && !trans.isStopped()) {
        continue;
      }
    }
    producer.finished();
    trans.waitUntilFinished();
    if (trans.getErrors() > 0) {
      throw new KettleException("The transformation failed.");
    }
    return (double) (System.nanoTime() - start) / 1e9;
  }
}
