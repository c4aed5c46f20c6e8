package kettlebridge;

import java.util.List;
import org.pentaho.di.core.Result;
import org.pentaho.di.job.Job;
import org.pentaho.di.job.JobEntryResult;
import org.pentaho.di.job.JobMeta;

/** One run of a job. */
public class JobRun {
  private final Job job;

  public JobRun(JobMeta meta) {
    job = new Job(null, meta);
    job.initializeVariablesFrom(meta);
    job.setDaemon(true);
    job.start();
  }

  /** Waits briefly, and says whether the job has ended. */
  public boolean poll() throws InterruptedException {
    job.join(100L);
    return !job.isAlive();
  }

  /** Name, success, errors and logged errors of each entry in the order they ended, then of the job itself. */
  public String results() {
    Batch table = new Batch(new int[] {Batch.STRING, Batch.BOOLEAN, Batch.INTEGER, Batch.STRING});
    List entries = job.getJobEntryResults();
    for (int i = 0; i < entries.size(); i++) {
      JobEntryResult entry = (JobEntryResult) entries.get(i);
      add(table, entry.getJobEntryName(), entry.getResult(), entry.getLogChannelId());
    }
    add(table, job.getJobname(), job.isStopped() ? stoppedResult() : job.getResult(), job.getLogChannelId());
    return table.encode();
  }

  public boolean close() throws InterruptedException {
    job.stopAll();
    job.join(3000L);
    return !job.isAlive();
  }

  private static Result stoppedResult() {
    Result result = new Result();
    result.setResult(false);
    result.setNrErrors(1L);
    return result;
  }

  private static void add(Batch table, String name, Result result, String channel) {
    table.add(new Object[] {
      name, Boolean.valueOf(result.getResult() && result.getNrErrors() == 0L), Long.valueOf(result.getNrErrors()),
      channel == null ? "" : Supervisor.errorsLogged(channel)
    });
  }
}
