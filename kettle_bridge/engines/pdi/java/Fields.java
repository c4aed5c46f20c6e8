package kettlebridge;

import org.pentaho.di.core.exception.KettleException;
import org.pentaho.di.core.row.RowMeta;
import org.pentaho.di.core.row.RowMetaInterface;
import org.pentaho.di.core.row.ValueMetaInterface;
import org.pentaho.di.core.row.value.ValueMetaBase;
import org.pentaho.di.core.row.value.ValueMetaFactory;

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
      ValueMetaInterface field;
      if (i < declared.size() && declared.getValueMeta(i).getType() == type) {
        field = (ValueMetaInterface) declared.getValueMeta(i).clone();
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
