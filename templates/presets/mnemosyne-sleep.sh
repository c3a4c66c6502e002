folder=$(dirname "$SIEVE_MEMORY") bank=default
case $(dirname "$folder") in */banks) bank=$(basename "$folder") folder=${folder%/banks/*} ;; esac
MNEMOSYNE_DATA_DIR=$folder MNEMOSYNE_BANK=$bank {{ program }} sleep --all-sessions --force
