package queue

import "database/sql"

// Aliases gives the runs that each alias has named, with its present one last.
func (q *Queue) Aliases() (map[string][]string, error) {
	rows, err := q.db.Query("select alias, run from promotions order by turn")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	aliases := map[string][]string{}
	for rows.Next() {
		var alias, run string
		if err := rows.Scan(&alias, &run); err != nil {
			return nil, err
		}
		aliases[alias] = append(aliases[alias], run)
	}
	return aliases, rows.Err()
}

// SetAlias replaces an alias's runs. With none it is no more.
func (q *Queue) SetAlias(alias string, runs []string) error {
	return q.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec("delete from promotions where alias = ?", alias)
		for i := 0; i < len(runs) && err == nil; i++ {
			_, err = tx.Exec("insert into promotions (alias, run) values (?, ?)", alias, runs[i])
		}
		return err
	})
}
