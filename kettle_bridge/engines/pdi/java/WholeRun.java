package kettlebridge;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.pentaho.di.base.AbstractMeta;
import org.pentaho.di.core.Result;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.logging.KettleLogStore;
import org.pentaho.di.core.logging.LoggingObjectType;
import org.pentaho.di.core.logging.SimpleLoggingObject;
import org.pentaho.di.core.variables.VariableSpace;
import org.pentaho.di.job.Job;
import org.pentaho.di.job.JobEntryResult;
import org.pentaho.di.job.JobMeta;
import org.pentaho.di.repository.Repository;
import org.pentaho.di.repository.filerep.KettleFileRepository;
import org.pentaho.di.repository.filerep.KettleFileRepositoryMeta;
import org.pentaho.di.trans.Trans;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.step.StepInterface;

/** A transformation or job, unchanged, as Pan or Kitchen runs it. The jobs above it, if any, run in Python. */
public class WholeRun implements Runnable {
  private final AbstractMeta meta;
  private final Map variables = new HashMap();
  private final List parents = new ArrayList();
  // Without a parent of its own, PDI gives two runs of one file the same log.
  private final SimpleLoggingObject logParent =
      new SimpleLoggingObject(UUID.randomUUID().toString(), LoggingObjectType.GENERAL, null);
  private Results previous;
  private int number;
  private Thread thread;
  private Job job;
  private Trans trans;
  private Supervisor supervisor;
  private Result result;
  private volatile boolean started;
  private volatile boolean closed;
  private String failure = "";

  public WholeRun(AbstractMeta meta) {
    this.meta = meta;
  }

  /** The file repository in this folder; null for null. */
  public static Repository repositoryIn(String folder) throws KettleException {
    if (folder == null) {
      return null;
    }
    KettleFileRepository repository = new KettleFileRepository();
    repository.init(new KettleFileRepositoryMeta("KettleFileRepository", "repository", "", folder));
    repository.connect(null, null);
    return repository;
  }

  public void placeInRepository(String directory, boolean isStored) throws KettleException {
    meta.setRepositoryDirectory(meta.getRepository().findDirectory(directory));
    if (isStored) {
      meta.setFilename((String) null);
    }
  }

  /** Each table has a row of name and value for each. */
  public void setVariables(byte[] system, byte[] own, byte[] parameters) throws KettleException {
    Object[][] rows = Batch.decode(system, 0);
    for (int i = 0; i < rows.length; i++) {
      System.setProperty((String) rows[i][0], (String) rows[i][1]);
    }
    rows = Batch.decode(own, 0);
    for (int i = 0; i < rows.length; i++) {
      variables.put(rows[i][0], rows[i][1]);
      meta.setVariable((String) rows[i][0], (String) rows[i][1]);
    }
    rows = Batch.decode(parameters, 0);
    for (int i = 0; i < rows.length; i++) {
      // As in Kettle, a name that a caller passes becomes a parameter of the transformation.
      if (meta instanceof TransMeta && !Arrays.asList(meta.listParameters()).contains(rows[i][0])) {
        meta.addParameterDefinition((String) rows[i][0], "", "");
      }
      meta.setParameterValue((String) rows[i][0], (String) rows[i][1]);
    }
    meta.activateParameters();
  }

  /** A job that only holds variables, above those added before. */
  public void addParent(String name, byte[] table) {
    JobMeta empty = new JobMeta();
    empty.setName(name);
    Job parent = new Job(null, empty, logParent);
    Object[][] rows = Batch.decode(table, 0);
    for (int i = 0; i < rows.length; i++) {
      parent.setVariable((String) rows[i][0], (String) rows[i][1]);
    }
    if (!parents.isEmpty()) {
      ((Job) parents.get(parents.size() - 1)).setParentJob(parent);
      ((Job) parents.get(parents.size() - 1)).setParentVariableSpace(parent);
    }
    parents.add(parent);
  }

  /** To be filled in. Only a file that another calls has one. */
  public Results previous() {
    previous = new Results(new Result());
    return previous;
  }

  public void start(byte[] argumentTable, int number) {
    this.number = number;
    Object[][] rows = Batch.decode(argumentTable, 0);
    String[] arguments = new String[rows.length];
    for (int i = 0; i < rows.length; i++) {
      arguments[i] = (String) rows[i][0];
    }
    if (meta instanceof JobMeta) {
      job = new Job(meta.getRepository(), (JobMeta) meta, logParent);
      job.setArguments(arguments);
      job.injectVariables(variables);
      if (!parents.isEmpty()) {
        job.setParentJob((Job) parents.get(0));
      }
    } else {
      trans = new Trans((TransMeta) meta, logParent);
      trans.setArguments(arguments);
      trans.setRepository(meta.getRepository());
      trans.setMetaStore(meta.getMetaStore());
      trans.setPreviousResult(previous == null ? (Result) null : previous.result);
      if (!parents.isEmpty()) {
        trans.setParentJob((Job) parents.get(0));
        trans.setParentVariableSpace((Job) parents.get(0));
      }
    }
    thread = new Thread(this, "kettle-bridge " + meta.getName());
    thread.setDaemon(true);
    thread.start();
  }

  public void run() {
    try {
      result = job == null ? runTransformation() : runJob();
    } catch (Throwable error) {
      failure = error instanceof KettleException ? String.valueOf(error.getMessage()) : error.toString();
      result = new Result();
      result.setNrErrors(1L);
    }
  }

  /** Waits briefly, and says whether the run has ended. */
  public boolean poll() throws InterruptedException {
    thread.join(100L);
    return !thread.isAlive();
  }

  public Results result() {
    return new Results(result);
  }

  /** Those of the file itself for 0, of the jobs above it from 1 on, and of the JVM for -1. */
  public String variables(int level) {
    Batch table = Fields.textBatch(2);
    if (level < 0) {
      Object[] names = System.getProperties().stringPropertyNames().toArray();
      for (int i = 0; i < names.length; i++) {
        table.add(new Object[] {names[i], System.getProperty((String) names[i])});
      }
      return table.encode();
    }
    VariableSpace space = (VariableSpace) (level > 0 ? parents.get(level - 1) : job == null ? (Object) trans : job);
    String[] names = space.listVariables();
    for (int i = 0; i < names.length; i++) {
      table.add(new Object[] {names[i], space.getVariable(names[i])});
    }
    return table.encode();
  }

  /** Name, success, errors, end time and logged errors of each of a job's entries, in the order that they ended. */
  public String entries() {
    Batch table = new Batch(new int[] {Batch.STRING, Batch.BOOLEAN, Batch.INTEGER, Batch.INTEGER, Batch.STRING});
    List entries = job == null ? Collections.EMPTY_LIST : job.getJobEntryResults();
    for (int i = 0; i < entries.size(); i++) {
      JobEntryResult entry = (JobEntryResult) entries.get(i);
      Result ended = entry.getResult();
      table.add(new Object[] {
        entry.getJobEntryName(), Boolean.valueOf(ended.getResult()), Long.valueOf(ended.getNrErrors()),
        Long.valueOf(entry.getLogDate().getTime()),
        ended.getResult() || entry.getLogChannelId() == null ? "" : Supervisor.errorsLogged(entry.getLogChannelId())
      });
    }
    return table.encode();
  }

  /** One row per copy of a step: its name, and rows read, written and rejected. */
  public String counts() {
    Batch table = new Batch(new int[] {Batch.STRING, Batch.INTEGER, Batch.INTEGER, Batch.INTEGER});
    for (int i = 0; trans != null && started && i < trans.nrSteps(); i++) {
      StepInterface step = trans.getRunThread(i);
      table.add(new Object[] {
        step.getStepname(), Long.valueOf(step.getLinesRead()), Long.valueOf(step.getLinesWritten()),
        Long.valueOf(step.getLinesRejected())
      });
    }
    return table.encode();
  }

  /** One row: the step that failed or null, PDI's words, and Y if the steps had started. */
  public String failure() {
    String step = supervisor == null || trans.getSteps() == null ? (String) null : supervisor.failedStep();
    String words = supervisor == null ? Supervisor.errorsLogged(job.getLogChannelId()) : supervisor.errorsOf(step);
    Batch table = Fields.textBatch(3);
    table.add(new Object[] {step, words.length() == 0 ? failure : words, started ? "Y" : "N"});
    return table.encode();
  }

  /** Ends the run, and says whether it has come to a halt. */
  public boolean close() throws InterruptedException {
    if (thread == null) {
      return true;
    }
    closed = true;
    if (thread.isAlive() && job != null) {
      job.stopAll();
    } else if (thread.isAlive() && started) {
      trans.stopAll();
    }
    thread.join(3000L);
    if (supervisor != null) {
      supervisor.close();
    }
    KettleLogStore.discardLines(job == null ? trans.getLogChannelId() : job.getLogChannelId(), false);
    return !thread.isAlive();
  }

  private Result runJob() throws KettleException {
    started = true;
    if (previous == null) {
      job.run();
      return job.getResult();
    }
    job.initializeVariablesFrom(null);
    job.setParentVariableSpace(job.getParentJob());
    job.copyParametersFrom(meta);
    job.activateParameters();
    job.beginProcessing();
    Result ended = job.execute(number, previous.result);
    job.setResult(ended);
    job.fireJobFinishListeners();
    return ended;
  }

  private Result runTransformation() throws KettleException, InterruptedException {
    supervisor = new Supervisor(trans, new Object());
    trans.prepareExecution(trans.getArguments());
    supervisor.watch(trans, null);
    trans.startThreads();
    started = true;
    if (closed) {
      trans.stopAll();
    }
    trans.waitUntilFinished();
    Result ended = trans.getResult();
    // The rows replace those of the entry before only if a step has set them, even to none.
    ended.setEntryNr(hasSetResultRows() ? 1L : 0L);
    return ended;
  }

  /** PDI 8.3 lacks the method, and always replaces them. */
  private boolean hasSetResultRows() {
    try {
      return ((Boolean) Trans.class.getMethod("isResultRowsSet", new Class[0]).invoke(trans, new Object[0]))
          .booleanValue();
    } catch (ReflectiveOperationException absent) {
      return true;
    }
  }
}
