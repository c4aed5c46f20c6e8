package kettlebridge;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.logging.KettleLogStore;
import org.pentaho.di.core.logging.LoggingObjectType;
import org.pentaho.di.core.logging.SimpleLoggingObject;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.step.StepInterface;
import org.pentaho.di.trans.step.StepMeta;

/** One run of a transformation. Python drives it from one thread, by calling poll and doing what it says. */
public class Run {
  private static final long POLL_MILLIS = 100L, FLUSH_MILLIS = 1L, STOP_MILLIS = 3000L;

  private final TransMeta meta;
  private final Object lock = new Object();
  private final List inputSteps = new ArrayList();
  private final List sources = new ArrayList();
  private final List sinks = new ArrayList();
  private final Set pureSteps = new HashSet();
  private final Set pausedSources = new HashSet();
  private RandomAccessFile batchFile;
  private Trans trans;
  private Supervisor supervisor;
  private IdleDetector idleDetector;
  private boolean flushed;
  private boolean started;
  private String startFailure;
  private long deadline;

  public Run(TransMeta meta) {
    this.meta = meta;
  }

  /** The fields that the step will write. A run that was asked this is not to be started. */
  public String fieldsOf(String step) throws KettleException {
    Fields.correctReports(meta);
    return Fields.encode(meta.getStepFields(step));
  }

  /** The fields that the step adds by itself. */
  public String declaredBy(String step) throws KettleException {
    return Fields.encode(meta.getThisStepFields(step, new RowMeta()));
  }

  /** Replaces a step with the host's rows, whose columns are `arriving` and are to become `fields`. */
  public void addInput(String stepName, byte[] fields, byte[] arriving) throws KettleException {
    StepMeta step = meta.findStep(stepName);
    Source source = new Source(Fields.decode(fields, meta.getThisStepFields(stepName, new RowMeta()), stepName),
        Fields.decode(arriving, new RowMeta(), stepName), lock);
    step.setStepMetaInterface(source);
    step.setStepID("Injector");
    meta.clearCaches();
    inputSteps.add(stepName);
    sources.add(source);
  }

  public void addOutput(String step, byte[] fields) throws KettleException {
    sinks.add(new Sink(step, Fields.decode(fields, new RowMeta(), step), lock));
  }

  /** Names the steps that do nothing but feed others: an input ends early when those others have ended. */
  public void addPureSteps(byte[] steps) {
    Object[][] rows = Batch.decode(steps, 0);
    for (int i = 0; i < rows.length; i++) {
      pureSteps.add(rows[i][0]);
    }
  }

  /** Batches pass through the file `batchPath`, one at a time, each only for the length of a call. */
  public void start(String batchPath) throws KettleException, IOException, InterruptedException {
    batchFile = new RandomAccessFile(batchPath, "rw");
    // Without a parent of its own, PDI gives two runs of one file the same log.
    trans = new Trans(meta, new SimpleLoggingObject(UUID.randomUUID().toString(), LoggingObjectType.GENERAL, null));
    trans.setMetaStore(meta.getMetaStore());
    supervisor = new Supervisor(trans, lock);
    try {
      trans.prepareExecution(null);
    } catch (KettleException failure) {
      startFailure = String.valueOf(failure.getMessage());
      return;
    }
    supervisor.watch(trans, null);
    for (int i = 0; i < sinks.size(); i++) {
      List copies = trans.findBaseSteps(sink(i).step);
      for (int c = 0; c < copies.size(); c++) {
        ((StepInterface) copies.get(c)).addRowListener(sink(i));
      }
    }
    for (int i = 0; i < inputSteps.size(); i++) {
      supervisor.discardInputOf(trans.getStepInterface((String) inputSteps.get(i), 0));
    }
    idleDetector = new IdleDetector(trans, new ThreadGroup("kettle-bridge steps"));
    idleDetector.startSteps();
    started = true;
  }

  /** Waits briefly, then answers "rows OUTPUT SIZE", "wants INPUT", "done", "failed" or "busy". */
  public String poll() throws InterruptedException, IOException {
    Batch batch = null;
    int output = 0;
    if (!pausedSources.isEmpty() && !flushed) {
      flushed = !hasQueuedInput() && idleDetector.isIdle();
    }
    synchronized (lock) {
      for (int attempt = 0; batch == null; attempt++) {
        boolean finished = started && supervisor.allFinished();
        if (failed()) {
          return "failed";
        }
        for (int i = 0; i < sinks.size() && batch == null; i++) {
          batch = sink(i).take(finished || flushed);
          output = i;
        }
        if (batch == null) {
          if (flushed) {
            flushed = false;
            pausedSources.clear();
          }
          String news = finished ? "done" : inputWanted();
          if (news != null || attempt > 0) {
            return news == null ? "busy" : news;
          }
          lock.wait(pausedSources.isEmpty() ? POLL_MILLIS : FLUSH_MILLIS);
        }
      }
    }
    byte[] bytes = batch.toBytes();
    batchFile.seek(0L);
    batchFile.write(bytes);
    return "rows " + output + " " + bytes.length;
  }

  /** Takes a batch of an input from the batch file. A size of zero ends that input. */
  public void put(int input, int size) throws IOException {
    byte[] batch = new byte[size];
    batchFile.seek(0L);
    batchFile.readFully(batch);
    ((Source) sources.get(input)).offer(size == 0 ? (byte[]) null : batch);
  }

  /** Asks for no more of this input until the steps are idle and all rows written so far have been fetched. */
  public void flush(int input) {
    pausedSources.add(sources.get(input));
    idleDetector.reset();
  }

  /** One row: the step that failed, or null, and PDI's words. */
  public String failure() throws InterruptedException {
    Batch table = Fields.textBatch(2);
    for (int i = 0; i < sinks.size() && table.rows == 0; i++) {
      if (sink(i).problem != null) {
        table.add(new Object[] {sink(i).step, sink(i).problem});
      }
    }
    stop();
    if (table.rows == 0) {
      String step = supervisor.failedStep();
      String words = supervisor.errorsOf(step);
      table.add(new Object[] {step, words.length() == 0 ? startFailure : words});
    }
    return table.encode();
  }

  /** One row per copy of a step: its name, and rows read, written and rejected. */
  public String counts() {
    Batch table = new Batch(new int[] {Batch.STRING, Batch.INTEGER, Batch.INTEGER, Batch.INTEGER});
    for (int i = 0; i < trans.nrSteps(); i++) {
      StepInterface step = trans.getRunThread(i);
      table.add(new Object[] {
        step.getStepname(), Long.valueOf(step.getLinesRead()), Long.valueOf(step.getLinesWritten()),
        Long.valueOf(step.getLinesRejected())
      });
    }
    return table.encode();
  }

  /** Ends the run, and says whether every step has come to a halt. */
  public boolean close() throws InterruptedException, IOException {
    if (trans == null) {
      return true;
    }
    batchFile.close();
    boolean halted = stop();
    supervisor.close();
    String parentChannel = trans.getParent().getLogChannelId();
    if (parentChannel != null) { // PDI 8.3 gives it none.
      KettleLogStore.discardLines(parentChannel, false);
    }
    KettleLogStore.discardLines(trans.getLogChannelId(), false);
    return halted;
  }

  private boolean stop() throws InterruptedException {
    if (!started) {
      return true;
    }
    synchronized (lock) {
      for (int i = 0; i < sinks.size(); i++) {
        sink(i).close();
      }
    }
    if (!supervisor.allFinished() && !trans.isStopped()) {
      trans.stopAll();
    }
    synchronized (lock) {
      if (deadline == 0L) {
        deadline = System.currentTimeMillis() + STOP_MILLIS;
      }
      while (!supervisor.allFinished() && System.currentTimeMillis() < deadline) {
        lock.wait(POLL_MILLIS);
      }
    }
    return supervisor.allFinished();
  }

  private boolean failed() {
    for (int i = 0; i < sinks.size(); i++) {
      if (sink(i).problem != null) {
        return true;
      }
    }
    return !started || supervisor.failed();
  }

  private String inputWanted() {
    for (int i = 0; i < sources.size(); i++) {
      Source source = (Source) sources.get(i);
      if (source.wantsBatch() && !pausedSources.contains(source)) {
        if (!supervisor.nobodyReads((String) inputSteps.get(i), pureSteps)) {
          return "wants " + i;
        }
        source.offer(null);
      }
    }
    return null;
  }

  private boolean hasQueuedInput() {
    for (int i = 0; i < sources.size(); i++) {
      if (((Source) sources.get(i)).hasBatch()) {
        return true;
      }
    }
    return false;
  }

  private Sink sink(int index) {
    return (Sink) sinks.get(index);
  }
}
