//! A write as a DynamoDB request: plain where one action allows it, since a transaction costs double.

use aws_sdk_dynamodb::operation::delete_item::DeleteItemError;
use aws_sdk_dynamodb::operation::put_item::PutItemError;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{
    ConditionCheck, Delete, Put, ReturnValuesOnConditionCheckFailure, TransactWriteItem, Update,
};
use watchbell_engine::ports::table::{Action, Item, Key, TableError};

use super::attributes::{self, VERSION};
use super::expressions::Expressions;
use super::{Connection, unavailable};

/// Reasons for cancelling a transaction that trying again can cure.
const PASSING_REASONS: [&str; 4] = ["None", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"];

enum Tried {
    Written,
    /// Nothing was written, because of another transaction or of throttling.
    Collided,
}

/// Five of the SDK's builders have these setters, and no trait in common.
macro_rules! conditional {
    ($builder:expr, $table:expr, $expressions:expr) => {
        $builder
            .table_name($table)
            .set_condition_expression($expressions.condition)
            .set_expression_attribute_names($expressions.names)
            .set_expression_attribute_values($expressions.values)
    };
}

impl Connection {
    pub(super) async fn write_actions(&self, actions: &[Action]) -> Result<(), TableError> {
        for tries in 1.. {
            let tried = match actions {
                [action @ Action::Put(item, _)] => self.put(item, Expressions::of(action, self.clock.now())).await?,
                [action @ Action::Delete(key, _)] => {
                    self.delete(key, Expressions::of(action, self.clock.now())).await?
                }
                // Even a lone addition, because only a transaction has a token that makes the SDK's retries safe.
                _ => self.transact(actions).await?,
            };
            match tried {
                Tried::Written => break,
                Tried::Collided => self.back_off(tries).await?,
            }
        }
        Ok(())
    }

    async fn put(&self, item: &Item, expressions: Expressions) -> Result<Tried, TableError> {
        let request = conditional!(self.client.put_item(), &self.name, expressions)
            .set_item(Some(attributes::from_item(item)))
            .return_values_on_condition_check_failure(ReturnValuesOnConditionCheckFailure::AllOld);
        let Err(error) = request.send().await else { return Ok(Tried::Written) };
        match error.as_service_error() {
            Some(PutItemError::ConditionalCheckFailedException(failure)) => {
                // The SDK repeats a request whose answer was lost, and the repeat then trips over the first.
                let is_ours =
                    failure.item().and_then(|stored| attributes::number_at(stored, VERSION)) == Some(item.version);
                is_ours.then_some(Tried::Written).ok_or_else(|| TableError::Conflict(item.key.clone()))
            }
            Some(PutItemError::TransactionConflictException(_)) => Ok(Tried::Collided),
            _ => Err(unavailable(error)),
        }
    }

    async fn delete(&self, key: &Key, expressions: Expressions) -> Result<Tried, TableError> {
        let request =
            conditional!(self.client.delete_item(), &self.name, expressions).set_key(Some(attributes::from_key(key)));
        let Err(error) = request.send().await else { return Ok(Tried::Written) };
        match error.as_service_error() {
            Some(DeleteItemError::ConditionalCheckFailedException(_)) => Err(TableError::Conflict(key.clone())),
            Some(DeleteItemError::TransactionConflictException(_)) => Ok(Tried::Collided),
            _ => Err(unavailable(error)),
        }
    }

    async fn transact(&self, actions: &[Action]) -> Result<Tried, TableError> {
        let items = actions.iter().map(|action| self.transaction_item(action)).collect::<Result<_, _>>()?;
        let Err(error) = self.client.transact_write_items().set_transact_items(Some(items)).send().await else {
            return Ok(Tried::Written);
        };
        let Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) = error.as_service_error() else {
            return Err(unavailable(error));
        };
        let reasons: Vec<&str> =
            cancelled.cancellation_reasons().iter().map(|reason| reason.code().unwrap_or("None")).collect();
        match actions.iter().zip(&reasons).find(|(_, reason)| **reason == "ConditionalCheckFailed") {
            Some((action, _)) => Err(TableError::Conflict(action.key().clone())),
            None if reasons.iter().all(|reason| PASSING_REASONS.contains(reason)) => Ok(Tried::Collided),
            None => Err(unavailable(error)),
        }
    }

    fn transaction_item(&self, action: &Action) -> Result<TransactWriteItem, TableError> {
        let (expressions, key) = (Expressions::of(action, self.clock.now()), Some(attributes::from_key(action.key())));
        let (item, table) = (TransactWriteItem::builder(), &self.name);
        let built = match action {
            Action::Put(new, _) => conditional!(Put::builder(), table, expressions)
                .set_item(Some(attributes::from_item(new)))
                .build()
                .map(|put| item.put(put)),
            Action::Delete(..) => conditional!(Delete::builder(), table, expressions)
                .set_key(key)
                .build()
                .map(|delete| item.delete(delete)),
            Action::Check(..) => conditional!(ConditionCheck::builder(), table, expressions)
                .set_key(key)
                .build()
                .map(|check| item.condition_check(check)),
            Action::Add { .. } => {
                let update =
                    conditional!(Update::builder(), table, expressions).set_update_expression(expressions.update);
                update.set_key(key).build().map(|update| item.update(update))
            }
        };
        Ok(built.map_err(unavailable)?.build())
    }
}
