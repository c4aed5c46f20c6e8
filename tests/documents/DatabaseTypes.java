import java.util.*;
import org.json.simple.JSONValue;
import org.pentaho.di.core.KettleClientEnvironment;
import org.pentaho.di.core.database.*;

/** Prints what PDI says about each of its database types: the content of documents/database_types.json. */
public class DatabaseTypes {
  public static void main(String[] arguments) throws Exception {
    KettleClientEnvironment.init();
    Map<String, Object> types = new TreeMap<>();
    for (DatabaseInterface each : DatabaseMeta.getDatabaseInterfaces()) {
      DatabaseInterface type = (DatabaseInterface) each.clone();
      type.setAccessType(DatabaseMeta.TYPE_ACCESS_NATIVE);
      type.setHostname("{host}");
      type.setServername("{servername}");
      Map<String, Object> facts = new TreeMap<>();
      try {
        facts.put("url", type.getURL("{host}", "1234", "{database}").replace("1234", "{port}"));
      } catch (Exception unknown) {
        continue;
      }
      facts.put("driver", type.getDriverClass());
      facts.put("option_marks", type.supportsOptionsInURL()
          ? type.getExtraOptionIndicator() + type.getExtraOptionSeparator() : "");
      facts.put("quotes", List.of(type.getStartQuote(), type.getEndQuote()));
      facts.put("reserved", type.quoteReservedWords() ? String.join(" ", type.getReservedWords()) : "");
      facts.put("upper_case", type.isDefaultingToUppercase());
      facts.put("qualified", type.getSchemaTableCombination("{schema}", "{table}"));
      facts.put("truncate", type.getTruncateTableStatement("{table}"));
      facts.put("next_value", type.supportsSequences() ? type.getSQLNextSequenceValue("{sequence}") : "");
      facts.put("auto_increment", type.supportsAutoInc());
      facts.put("unknown_keys", List.of(type.getNotFoundTK(false), type.getNotFoundTK(true)));
      facts.put("rounds_numbers", type.supportsFloatRoundingOnUpdate());
      facts.put("dates_have_time", type.supportsTimeStampToDateConversion());
      facts.put("binds_integers", type.supportsSetLong());
      facts.put("backslash_escapes", type.createSqlScriptParser().split("'\\';'").size() == 1);
      facts.put("family", type.isMySQLVariant() ? "MYSQL" : type instanceof PostgreSQLDatabaseMeta ? "POSTGRESQL"
          : type instanceof OracleDatabaseMeta ? "ORACLE" : type.getPluginId());
      types.put(type.getPluginId(), facts);
    }
    System.out.println(JSONValue.toJSONString(types));
  }
}
