package kettlebridge;

import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.row.value.ValueMetaBase;
import org.pentaho.di.core.row.value.ValueMetaFactory;
import org.pentaho.di.trans.TransMeta;
import org.pentaho.di.trans.steps.groupby.GroupByMeta;

/** PDI's row metadata to and from a batch with one row of text per field, as metadata.py reads and writes it. */
public class Fields {
  public static String encode(RowMetaInterface fields) {
    Batch table = Fields.textBatch(10);
    for (int i = 0; i < fields.size(); i++) {
      ValueMetaInterface field = fields.getValueMeta(i);
      table.add(new Object[] {
        field.getName(), field.getTypeDesc(), "" + field.getLength(), "" + field.getPrecision(),
        field.getConversionMask(), field.getDecimalSymbol(), field.getGroupingSymbol(), field.getCurrencySymbol(),
        ValueMetaBase.getTrimTypeCode(field.getTrimType()), field.getOrigin()
      });
    }
    return table.encode();
  }

  /** The fields of the table. One that the step declares keeps all that PDI knows of it. */
  public static RowMetaInterface decode(byte[] bytes, RowMetaInterface declared, String step) throws KettleException {
    Object[][] table = Batch.decode(bytes, 0);
    RowMetaInterface fields = new RowMeta();
    for (int i = 0; i < table.length; i++) {
      int type = ValueMetaFactory.getIdForValueMeta((String) table[i][1]);
      ValueMetaInterface field = declared.searchValueMeta((String) table[i][0]);
      if (field != null && field.getType() == type) {
        field = (ValueMetaInterface) field.clone();
        field.setName((String) table[i][0]);
        field.setStorageType(ValueMetaInterface.STORAGE_TYPE_NORMAL);
        field.setStorageMetadata(null);
      } else {
        field = create(table[i], type);
      }
      field.setOrigin(step);
      fields.addValueMeta(field);
    }
    return fields;
  }

  /** Changes steps that misreport their fields so that they report what they write. They must not run afterwards. */
  public static void correctReports(TransMeta meta) {
    for (int s = 0; s < meta.nrSteps(); s++) {
      Object step = meta.getStep(s).getStepMetaInterface();
      if (step instanceof GroupByMeta && !((GroupByMeta) step).passAllRows()) {
        // An average of text is reported as text, but written as a Number, as a sum is.
        int[] kinds = ((GroupByMeta) step).getAggregateType();
        for (int i = 0; i < kinds.length; i++) {
          if (kinds[i] == GroupByMeta.TYPE_GROUP_AVERAGE || kinds[i] == GroupByMeta.TYPE_GROUP_CUMULATIVE_SUM
              || kinds[i] == GroupByMeta.TYPE_GROUP_CUMULATIVE_AVERAGE) {
            kinds[i] = GroupByMeta.TYPE_GROUP_SUM;
          }
        }
      }
    }
  }

  public static Batch textBatch(int columns) {
    int[] types = new int[columns];
    java.util.Arrays.fill(types, Batch.STRING);
    return new Batch(types);
  }

  private static ValueMetaInterface create(Object[] row, int type) throws KettleException {
    ValueMetaInterface field = ValueMetaFactory.createValueMeta(
        (String) row[0], type, Integer.parseInt((String) row[2]), Integer.parseInt((String) row[3]));
    if (row[4] != null) {
      field.setConversionMask((String) row[4]);
    }
    if (row[5] != null) {
      field.setDecimalSymbol((String) row[5]);
    }
    if (row[6] != null) {
      field.setGroupingSymbol((String) row[6]);
    }
    if (row[7] != null) {
      field.setCurrencySymbol((String) row[7]);
    }
    field.setTrimType(ValueMetaBase.getTrimTypeByCode((String) row[8]));
    return field;
  }
}
