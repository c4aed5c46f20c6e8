package kettlebridge;

import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.pentaho.di.core.Result;
import org.pentaho.di.core.ResultFile;
import org.pentaho.di.core.RowMetaAndData;
import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.vfs.KettleVFS;

/** A Result to and from the tables that results.py reads and writes. */
public class Results {
  public final Result result;
  private final List parts = new ArrayList();

  public Results(Result result) {
    this.result = result;
    List part = null;
    for (int i = 0; result.getRows() != null && i < result.getRows().size(); i++) {
      RowMetaAndData row = (RowMetaAndData) result.getRows().get(i);
      if (part == null || part.size() == 8192 || !alike(((RowMetaAndData) part.get(0)).getRowMeta(), row.getRowMeta())) {
        part = new ArrayList();
        parts.add(part);
      }
      part.add(row);
    }
  }

  /** Success, stopped, errors, exit status, entry number, files retrieved, then the counts of lines. */
  public String numbers() {
    Result r = result;
    return (r.getResult() ? 1 : 0) + " " + (r.isStopped() ? 1 : 0) + " " + r.getNrErrors() + " " + r.getExitStatus()
        + " " + r.getEntryNr() + " " + r.getNrFilesRetrieved() + " " + r.getNrLinesInput() + " " + r.getNrLinesOutput()
        + " " + r.getNrLinesRead() + " " + r.getNrLinesWritten() + " " + r.getNrLinesUpdated() + " "
        + r.getNrLinesRejected() + " " + r.getNrLinesDeleted();
  }

  public void setNumbers(String numbers) {
    String[] n = numbers.split(" ");
    result.setResult(n[0].equals("1"));
    result.setStopped(n[1].equals("1"));
    result.setNrErrors(Long.parseLong(n[2]));
    result.setExitStatus(Integer.parseInt(n[3]));
    result.setEntryNr(Long.parseLong(n[4]));
    result.setNrFilesRetrieved(Long.parseLong(n[5]));
    result.setNrLinesInput(Long.parseLong(n[6]));
    result.setNrLinesOutput(Long.parseLong(n[7]));
    result.setNrLinesRead(Long.parseLong(n[8]));
    result.setNrLinesWritten(Long.parseLong(n[9]));
    result.setNrLinesUpdated(Long.parseLong(n[10]));
    result.setNrLinesRejected(Long.parseLong(n[11]));
    result.setNrLinesDeleted(Long.parseLong(n[12]));
  }

  /** The rows come in parts, each with one list of fields. */
  public int partCount() {
    return parts.size();
  }

  public String fields(int part) {
    return Fields.encode(((RowMetaAndData) ((List) parts.get(part)).get(0)).getRowMeta());
  }

  public String rows(int part) throws KettleException {
    List rows = (List) parts.get(part);
    RowMetaInterface fields = ((RowMetaAndData) rows.get(0)).getRowMeta();
    int[] types = new int[fields.size()];
    for (int c = 0; c < types.length; c++) {
      types[c] = fields.getValueMeta(c).getType();
    }
    Batch table = new Batch(types);
    for (int i = 0; i < rows.size(); i++) {
      RowMetaAndData row = (RowMetaAndData) rows.get(i);
      Object[] values = new Object[types.length];
      for (int c = 0; c < types.length && c < row.getData().length; c++) {
        values[c] = row.getValueMeta(c).convertToNormalStorageType(row.getData()[c]);
      }
      table.add(values);
    }
    return table.encode();
  }

  public void addRows(byte[] fields, byte[] batch) throws KettleException {
    RowMetaInterface meta = Fields.decode(fields, new RowMeta(), "");
    Object[][] rows = Batch.decode(batch, 10);
    for (int i = 0; i < rows.length; i++) {
      result.getRows().add(new RowMetaAndData(meta, rows[i]));
    }
  }

  /** URI, type, parent origin, origin, comment and time of each file. */
  public String files() {
    Batch table = Fields.textBatch(6);
    List files = result.getResultFilesList();
    for (int i = 0; i < files.size(); i++) {
      ResultFile file = (ResultFile) files.get(i);
      table.add(new Object[] {
        file.getFile().getName().getURI(), file.getTypeCode(), file.getOriginParent(), file.getOrigin(),
        file.getComment(), "" + file.getTimestamp().getTime()
      });
    }
    return table.encode();
  }

  public void addFiles(byte[] table) throws KettleException {
    Object[][] rows = Batch.decode(table, 0);
    for (int i = 0; i < rows.length; i++) {
      ResultFile file = new ResultFile(ResultFile.getType((String) rows[i][1]),
          KettleVFS.getFileObject((String) rows[i][0]), (String) rows[i][2], (String) rows[i][3]);
      file.setComment((String) rows[i][4]);
      file.setTimestamp(new Date(Long.parseLong((String) rows[i][5])));
      result.getResultFiles().put(file.getFile().toString(), file);
    }
  }

  private static boolean alike(RowMetaInterface first, RowMetaInterface other) {
    return first == other || Fields.encode(first).equals(Fields.encode(other));
  }
}
