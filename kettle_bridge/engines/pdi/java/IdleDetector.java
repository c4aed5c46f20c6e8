package kettlebridge;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.regex.Pattern;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.step.StepInterface;

/** Tells when a transformation has done all it can with the rows so far. PDI does not report that, so this polls. */
public class IdleDetector extends Thread {
  // Rows may rightly lie in a hop, when their step waits for another hop. Then only time tells.
  private static final long STILL_MILLIS = 200L;
  private static final Pattern WAITS_FOR_ROWS = Pattern.compile("\\.BaseStep\\.(getRow|getRowFrom|putRow|putRowTo)$"
      + "|^kettlebridge\\.Source\\.take$|\\.(Mapping|BlockUntilStepsFinish)\\.processRow$");

  private final Trans trans;
  private final ThreadGroup stepThreads;
  private KettleException failure;
  private long lastLines = -1L;
  private long stillSince;

  public IdleDetector(Trans trans, ThreadGroup stepThreads) {
    super(stepThreads, "kettle-bridge starts steps");
    this.trans = trans;
    this.stepThreads = stepThreads;
  }

  /** Starts the steps from this thread, so that theirs, and those of sub-transformations, join its group. */
  public void startSteps() throws KettleException, InterruptedException {
    start();
    join();
    if (failure != null) {
      throw failure;
    }
  }

  public void run() {
    try {
      trans.startThreads();
    } catch (Throwable thrown) {
      failure = new KettleException(thrown);
    }
  }

  /** Starts the watch afresh, after new rows. */
  public void reset() {
    lastLines = -1L;
  }

  /** True once two looks in a row find every step waiting, with no row moved between them. */
  public boolean isIdle() {
    long lines = count(trans, false);
    long queued = count(trans, true);
    if (!allWait() || count(trans, true) != queued || count(trans, false) != lines) {
      reset();
      return false;
    }
    if (lines != lastLines) {
      lastLines = lines;
      stillSince = System.currentTimeMillis();
      return false;
    }
    return queued == 0L || System.currentTimeMillis() - stillSince >= STILL_MILLIS;
  }

  private boolean allWait() {
    Thread[] threads = new Thread[2 * stepThreads.activeCount() + 16];
    long[] ids = new long[stepThreads.enumerate(threads)];
    for (int i = 0; i < ids.length; i++) {
      ids[i] = threads[i].getId();
    }
    ThreadInfo[] snapshot = ManagementFactory.getThreadMXBean().getThreadInfo(ids, Integer.MAX_VALUE);
    for (int i = 0; i < snapshot.length; i++) {
      if (snapshot[i] != null && isBusy(snapshot[i])) {
        return false;
      }
    }
    return true;
  }

  private static boolean isBusy(ThreadInfo thread) {
    String state = thread.getThreadState().name();
    StackTraceElement[] frames = thread.getStackTrace();
    boolean runsStep = frames.length == 0;
    for (int i = 0; i < frames.length; i++) {
      String method = frames[i].getClassName() + "." + frames[i].getMethodName();
      if (state.endsWith("WAITING") && WAITS_FOR_ROWS.matcher(method).find()) {
        return false;
      }
      runsStep |= method.endsWith(".RunThread.run");
    }
    return runsStep || frames.length == 1;
  }

  /** The rows that lie in the hops into running steps, or else all rows read and written so far. */
  private static long count(Trans trans, boolean queued) {
    long total = 0L;
    for (int i = 0; i < trans.nrSteps(); i++) {
      StepInterface step = trans.getRunThread(i);
      if (queued) {
        Object[] inputs = step.isRunning() ? step.getInputRowSets().toArray() : new Object[0];
        for (int r = 0; r < inputs.length; r++) {
          total += (long) ((RowSet) inputs[r]).size();
        }
      } else {
        total += step.getLinesRead() + step.getLinesWritten() + step.getLinesRejected();
      }
      Trans inner = trans.getActiveSubTransformation(step.getStepname());
      if (inner != null && inner.isRunning()) {
        total += count(inner, queued);
      }
    }
    return total;
  }
}
