package kettlebridge;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.pentaho.di.core.RowSet;
import org.pentaho.di.core.logging.KettleLogStore;
import org.pentaho.di.core.logging.KettleLoggingEvent;
import org.pentaho.di.core.logging.LogLevel;
import org.pentaho.di.core.logging.LogMessage;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransStoppedListener;
import org.pentaho.di.trans.step.StepAdapter;
import org.pentaho.di.trans.step.StepInterface;
import org.pentaho.di.trans.step.StepMeta;
import org.pentaho.di.trans.step.StepMetaDataCombi;

/** Watches a transformation's steps: keeps one that ends early from blocking the rest, and finds who failed. */
public class Supervisor extends StepAdapter {
  private final Trans root;
  private final Object lock;
  private final List finished = Collections.synchronizedList(new ArrayList());
  private volatile boolean stopped;
  private volatile String stopper;
  private volatile boolean closed;

  public Supervisor(Trans root, Object lock) {
    this.root = root;
    this.lock = lock;
  }

  /** Starts watching `trans`, which is the root or runs inside the root's step `owner`. */
  public void watch(final Trans trans, final String owner) {
    final Supervisor supervisor = this;
    trans.addTransStoppedListener(new TransStoppedListener() {
      public void transStopped(Trans unused) {
        supervisor.noteStop(owner);
      }
    });
    for (int i = 0; i < trans.nrSteps(); i++) {
      StepInterface step = trans.getRunThread(i);
      step.addStepListener(this);
      Trans inner = trans.getActiveSubTransformation(step.getStepname());
      if (inner != null && step.getStepID().endsWith("Mapping")) {
        watch(inner, owner == null ? step.getStepname() : owner);
      }
    }
  }

  public void noteStop(String owner) {
    synchronized (lock) {
      if (!stopped) {
        stopper = stepOfThisThread() == null ? owner : stepOfThisThread();
        stopped = true;
      }
      lock.notifyAll();
    }
  }

  public void stepFinished(Trans trans, StepMeta meta, StepInterface step) {
    if (step.getErrors() == 0L && !step.isStopped()) {
      step.setOutputDone();
    }
    discardInputOf(step);
    synchronized (lock) {
      if (trans == root) {
        finished.add(step);
      }
      lock.notifyAll();
    }
  }

  public void discardInputOf(StepInterface step) {
    Object[] inputs = step.getInputRowSets().toArray();
    for (int i = 0; i < inputs.length; i++) {
      discardRest((RowSet) inputs[i]);
    }
  }

  public boolean allFinished() {
    return finished.size() >= root.nrSteps();
  }

  /** Whether further rows from the step would reach only steps that have ended. `pureSteps` do nothing but feed others. */
  public boolean nobodyReads(String stepName, Set pureSteps) {
    List pending = new ArrayList();
    pending.add(stepName);
    for (int at = 0; at < pending.size(); at++) {
      String name = (String) pending.get(at);
      if (finished.containsAll(root.findBaseSteps(name))) {
        continue;
      }
      List next = root.getTransMeta().findNextSteps(root.getTransMeta().findStep(name));
      if (next.isEmpty() || !pureSteps.contains(name)) {
        return false;
      }
      for (int i = 0; i < next.size(); i++) {
        if (!pending.contains(((StepMeta) next.get(i)).getName())) {
          pending.add(((StepMeta) next.get(i)).getName());
        }
      }
    }
    return true;
  }

  /** A stop without an error counts too: which rows got through before it is a matter of timing. */
  public boolean failed() {
    return stopped || root.getErrors() > 0;
  }

  /** The step to blame, or null. Errors weigh most, because a step that is told to stop passes the word on. */
  public String failedStep() {
    String failedStep = null;
    int most = 0;
    for (int i = 0; i < root.nrSteps(); i++) {
      StepInterface step = root.getRunThread(i);
      int blame = (step.getErrors() > 0L ? 4 : 0) + (errorsOf(step.getStepname()).length() > 0 ? 2 : 0)
          + (step.getStepname().equals(stopper) ? 1 : 0);
      if (blame > most) {
        most = blame;
        failedStep = step.getStepname();
      }
    }
    return failedStep;
  }

  /** What the step, or with null the whole transformation, has logged as errors. */
  public String errorsOf(String stepName) {
    if (stepName == null) {
      return errorsLogged(root.getLogChannelId());
    }
    StringBuilder text = new StringBuilder();
    List copies = root.findBaseSteps(stepName);
    for (int i = 0; i < copies.size(); i++) {
      text.append(errorsLogged(((StepInterface) copies.get(i)).getLogChannel().getLogChannelId()));
    }
    return text.toString();
  }

  public void close() {
    closed = true;
  }

  public boolean isClosed() {
    return closed;
  }

  /** One line per error of the log channel and its children; a child's lines start with its name. */
  public static String errorsLogged(String channel) {
    List events = KettleLogStore.getLogBufferFromTo(channel, false, 0, KettleLogStore.getLastBufferLineNr());
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < events.size(); i++) {
      KettleLoggingEvent event = (KettleLoggingEvent) events.get(i);
      if (event.getLevel() == LogLevel.ERROR && event.getMessage() instanceof LogMessage) {
        LogMessage message = (LogMessage) event.getMessage();
        text.append(channel.equals(message.getLogChannelId()) ? message.getMessage() : message.toString());
        text.append('\n');
      }
    }
    return text.toString();
  }

  private String stepOfThisThread() {
    for (int i = 0; i < root.nrSteps(); i++) {
      String name = root.getRunThread(i).getStepname();
      if (Thread.currentThread().getName().equals(root.getName() + " - " + name)) {
        return name;
      }
    }
    return null;
  }

  private void discardRest(final RowSet rows) {
    if (rows.isDone()) {
      return;
    }
    final Supervisor supervisor = this;
    Thread reader = new Thread("kettle-bridge discards " + rows.getName()) {
      public void run() {
        while (!rows.isDone() && !supervisor.isClosed()) {
          rows.getRow();
        }
      }
    };
    reader.setDaemon(true);
    reader.start();
  }
}
